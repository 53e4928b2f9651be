# What rjags's own R code asks of its native routines: see src/routines.c.
routines <- list2env(list(
  make_console = function() new_console(),
  clear_console = function(console) NULL,
  check_model = function(console, file) console$code <- readLines(file, warn = FALSE),
  compile = function(console, data, chains, generates) {
    console$data <- data_for(data, names_in(console$code))
    console$inits <- rep(list(list()), chains)
  },
  set_rng_name = function(console, name, chain) console$inits[[chain]][[".RNG.name"]] <- name,
  set_parameters = function(console, values, chain) console$inits[[chain]][names(values)] <- values,
  initialize = function(console) job_of(usable(console)),
  is_adapting = function(console) usable(console)$adapting,
  check_adaptation = function(console) TRUE,
  adapt_off = function(console) {
    console$adapting <- FALSE
    TRUE
  },
  update = function(console, count) advance(usable(console), floor(count)),
  get_state = function(console) state_of(usable(console)),
  get_nchain = function(console) length(usable(console)$inits),
  get_iter = function(console) usable(console)$iter
), parent = emptyenv())

# Yang and Gao's simulation study: see docs/replication.md. Each target goes on from where it stopped,
# and a larger REPLICATIONS adds to what is done.
REPLICATIONS ?= 500
PAPER_OUT ?= $(BUILD)/paper
PAPER_OPTIONS ?= --chains 2 --warmup 500 --ess 200 --max-iter 20000

# The stem is the scenario. It is the seed too, so Tables I and II fit the same cohorts.
PAPER_STUDY = $(BUILD)/bcpc study models/studies/cohort.bcp --set scenario=$* --seed $* --observe id,t,y1,y2 \
	--replications $(REPLICATIONS) $(PAPER_OPTIONS) --out $(PAPER_OUT)/$@
PAPER_CHANGES = var.change,cor.change,var.noise
PAPER_SMOOTH = --fit smooth_polynomial --prior scenario$*
# Table II's figures need a narrower prior on the change points than the paper states. PAPER_SCALE replaces its 10.
PAPER_RESCALED = --prior 'cov.change[1:2, 1:2] ~ dinvwish($(PAPER_SCALE) * identity, 2)'
PAPER_OTHERS = $(foreach model,broken_stick bacon_watts,--fit $(model) --prior scenario2 \
	$(if $(PAPER_SCALE),$(PAPER_RESCALED)) --monitor change,$(PAPER_CHANGES))

PAPER_TABLE1 := table1-scenario1 table1-scenario2
PAPER_TABLE2 := table2-scenario1 table2-scenario2
PAPER_TABLE3 := table3-scenario1 table3-scenario2
.PHONY: paper table1 table2 table3 $(PAPER_TABLE1) $(PAPER_TABLE2) $(PAPER_TABLE3)

paper: table1 table2 table3
	python3 models/studies/paper/beside.py $(PAPER_OUT) > $(PAPER_OUT)/beside.md
	@echo "Our figures are beside the published ones in $(PAPER_OUT)/beside.md."

table1: $(PAPER_TABLE1)
table2: table1 $(PAPER_TABLE2)
table3: $(PAPER_TABLE3)

$(PAPER_TABLE1): table1-scenario%: all
	$(PAPER_STUDY) $(PAPER_SMOOTH) --monitor level,var.level,slope,var.slope,cor.slope,onset,$(PAPER_CHANGES)

$(PAPER_TABLE2): table2-scenario%: all
	$(PAPER_STUDY) $(PAPER_OTHERS)

$(PAPER_TABLE3): table3-scenario%: all
	$(PAPER_STUDY) --prior lognormal $(PAPER_OTHERS) $(PAPER_SMOOTH) --monitor onset,$(PAPER_CHANGES)

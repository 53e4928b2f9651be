# The page. Its sources are copied beside npm's packages, so that those stay in the build's folder.
# The sources of R's mathematics need headers that only r-base-core has.
WEB_PACKAGES := emscripten r-base-core $(if $(shell command -v npm),,npm) \
	$(if $(filter web-%,$(MAKECMDGOALS)),chromium shellcheck) $(if $(filter web-test,$(MAKECMDGOALS)),firefox-esr)
WEB_STAGE := $(BUILD)/web/stage
WEB_SOURCES := $(wildcard src/web/page/* src/web/port/*.js tests/web/*) docs/editors/bcp.tmLanguage.json

$(WEB_STAGE)/node_modules: src/web/page/package.json src/web/page/package-lock.json
	mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm ci --silent --ignore-scripts && touch node_modules

.PHONY: web web-check web-test
web: $(BUILD)/web/index.html
$(BUILD)/web/index.html: $(WASM)/bcpc.js $(WEB_SOURCES) $(wildcard docs/tutorial/*.md docs/tutorial/*/*) $(WEB_STAGE)/node_modules
	cp $(WEB_SOURCES) $(WEB_STAGE)
	cd $(WEB_STAGE) && npx esbuild pack.ts --log-level=warning --format=esm --outfile=pack.mjs && \
		node pack.mjs "$(abspath $(WASM))" "$(CURDIR)/docs/tutorial" "$(abspath $@)"

web-check: web
	shellcheck src/web/port/fetch.sh tests/arm64/emulate.sh
	cd $(WEB_STAGE) && npx tsc && npx eslint --max-warnings 0 && BROWSER=chromium node --test page.test.js

web-test: web
	cd $(WEB_STAGE) && for browser in chromium firefox-esr; do \
		BROWSER=$$browser node --test --test-concurrency 1 page.test.js lessons.test.js || exit; done

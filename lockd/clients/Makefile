# Builds and lints the Java and Node clients. The Makefile at the root of the checkout calls this one.
.PHONY: packages lint
.DELETE_ON_ERROR:

DIST ?= ../../dist
GSON_JAR ?= /usr/share/java/gson.jar

VERSION := $(shell sed -n 's|^  <version>\(.*\)</version>|\1|p' java/pom.xml)
JAR := $(DIST)/lockd-client-$(VERSION).jar
CLASSES := java/target/jar
POM := $(CLASSES)/META-INF/maven/io.lockstock/lockd-client
JAVA := java/src/main/java/io/lockstock/lockd/*.java
JAVAC := javac -J-XX:TieredStopAtLevel=1 --release 17 -encoding UTF-8 -cp "$(GSON_JAR)"
DRIVERS := tests/clients/drivers
CONSOLE := inventory/internal/api/console
TOOLS := node/node_modules/.package-lock.json

# The jar is built without Maven, which would need the network. With its pom inside, Maven can still install it.
packages: $(TOOLS)
	rm -rf $(CLASSES) node/build && mkdir -p $(POM) "$(DIST)"
	$(JAVAC) -g -d $(CLASSES) $(JAVA)
	cp java/pom.xml $(POM) && cp ../../LICENSE $(CLASSES)/META-INF && cp ../../LICENSE node
	jar --create --file "$(JAR)" --manifest java/MANIFEST.MF -C $(CLASSES) .
	to=$$(cd "$(DIST)" && pwd) && cd node && npm pack --loglevel=error --pack-destination "$$to"

lint: $(TOOLS)
	$(JAVAC) -Xlint:all -Xdoclint:all,-missing -Werror -d java/target/lint $(JAVA) java/example/*.java ../../$(DRIVERS)/java/*.java
	checkstyle -c java/checkstyle.xml java/src java/example ../../$(DRIVERS)/java
	cd node && node_modules/.bin/tsc --noEmit
	cd ../.. && lockd/clients/node/node_modules/.bin/eslint --max-warnings 0 -c lockd/clients/node/eslint.config.mjs lockd/clients/node/src $(DRIVERS)/node
	node/node_modules/.bin/tsc -p ../../$(CONSOLE)
	cd ../.. && lockd/clients/node/node_modules/.bin/eslint --max-warnings 0 -c lockd/clients/node/eslint.config.mjs --rule 'no-undef: off' $(CONSOLE)

$(TOOLS): node/package-lock.json
	cd node && npm ci --ignore-scripts --no-audit --no-fund

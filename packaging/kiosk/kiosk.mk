# make kiosk-soak  breaks a running kiosk again and again, for KIOSK_SOAK_MINUTES.
# make kiosk-slow  the kiosk through a real sshd, with a frozen browser, and its systemd unit.

KIOSK_SOAK_MINUTES ?= 30

.PHONY: kiosk-soak kiosk-slow

test-full: kiosk-slow kiosk-soak

kiosk-slow: programs $(NODE_MODULES)
	node --test server/web-tests/kiosk/slow.js

kiosk-soak: programs $(NODE_MODULES)
	node server/web-tests/kiosk/soak.js $(KIOSK_SOAK_MINUTES)

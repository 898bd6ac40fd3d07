# make bench      times super_hydro beside its CPU peers, and rewrites the plots in the docs.
#                 It needs a C compiler, FFTW and XMDS2, and fetches the Python peers.

BENCH_TOOLS := .tools/bench
BENCH_PEERS := f32 f64 $(if $(filter x86_64,$(shell uname -m)),f32_avx2)
BENCH_SCRIPT = $(BENCH_TOOLS)/bin/python bench/cpu/$(1).py \
	--binary target/release/super_hydro --libraries $(BENCH_TOOLS)

.PHONY: bench bench-packages
bench: rust $(BENCH_TOOLS)/ready $(BENCH_PEERS:%=$(BENCH_TOOLS)/fftw_%.so)
	cargo build --release --locked
	$(call BENCH_SCRIPT,compare) --plot docs/images/performance.svg $(ARGS)
	$(call BENCH_SCRIPT,accuracy) --plot docs/images/accuracy.svg
	$(call BENCH_SCRIPT,answers)

# XMDS2 depends on FFTW's headers.
bench-packages:
	@command -v xmds2 >/dev/null || \
		{ [ $$(id -u) = 0 ] && apt-get update -qq && apt-get install -qq --no-install-recommends xmds2; } || \
		{ echo 'The benchmark needs FFTW and XMDS2. On Debian: sudo apt-get install xmds2' >&2; exit 1; }

$(BENCH_TOOLS)/ready: bench/cpu/requirements.txt
	python3 -m venv $(BENCH_TOOLS)
	$(BENCH_TOOLS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

FFTW_CC = $(CC) -O3 -march=$(if $(findstring avx2,$*),haswell,native) -ffast-math -fopenmp -fPIC -Wall -Werror

# Linking is a step of its own, since -ffast-math there would change the whole process's rounding.
$(BENCH_TOOLS)/fftw_%.so: bench/cpu/fftw_peer.c | $(BENCH_TOOLS)/ready bench-packages
	$(FFTW_CC) $(if $(findstring f32,$*),-DSINGLE) -c $< -o $@.o
	$(CC) -shared -fopenmp $@.o -o $@ $(if $(findstring f32,$*),-lfftw3f_omp -lfftw3f,-lfftw3_omp -lfftw3) -lm

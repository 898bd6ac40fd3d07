# make bench      times super_hydro beside its CPU peers, and rewrites the plots in the docs.
#                 It needs a C compiler and FFTW (libfftw3-dev), and fetches the Python peers.

BENCH_TOOLS := .tools/bench

.PHONY: bench
bench: rust $(BENCH_TOOLS)/ready $(BENCH_TOOLS)/fftw_f32.so $(BENCH_TOOLS)/fftw_f64.so
	cargo build --release --locked
	$(BENCH_TOOLS)/bin/python bench/cpu/compare.py \
		--binary target/release/super_hydro --libraries $(BENCH_TOOLS) \
		--plot docs/images/performance.svg $(ARGS)
	$(BENCH_TOOLS)/bin/python bench/cpu/accuracy.py \
		--binary target/release/super_hydro --libraries $(BENCH_TOOLS) --plot docs/images/accuracy.svg

$(BENCH_TOOLS)/ready: bench/cpu/requirements.txt
	python3 -m venv $(BENCH_TOOLS)
	$(BENCH_TOOLS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

FFTW_CC = $(CC) -O3 -march=native -ffast-math -fopenmp -fPIC -Wall -Werror

# Linking is a step of its own, since -ffast-math there would change the whole process's rounding.
$(BENCH_TOOLS)/fftw_%.so: bench/cpu/fftw_peer.c | $(BENCH_TOOLS)/ready
	@echo '#include <fftw3.h>' | $(CC) -E - >/dev/null 2>&1 || \
		{ [ $$(id -u) = 0 ] && apt-get update -qq && apt-get install -qq libfftw3-dev; } || \
		{ echo 'The benchmark needs FFTW. On Debian: sudo apt-get install libfftw3-dev' >&2; exit 1; }
	$(FFTW_CC) $(if $(filter f32,$*),-DSINGLE) -c $< -o $@.o
	$(CC) -shared -fopenmp $@.o -o $@ $(if $(filter f32,$*),-lfftw3f_omp -lfftw3f,-lfftw3_omp -lfftw3) -lm

# make ptx            regenerates the embedded PTX, after a change in kernels/cuda/src.
# make cuda-stand-in  builds the stand-in driver, which runs the kernels with no GPU.
# make cuda-check     checks the CUDA back end with no GPU. cuda-check-slow adds the slow trials.
# make cuda-counts    what a step costs, in instructions and memory transactions.
# make gpu-check      builds target/gpu-check, a folder to take to a host that has a GPU.
# docs/cuda.md describes them.

CUDA := kernels/cuda
CUDA_TOOLS := $(CURDIR)/.tools/cuda
CUDA_WHEELS := $(CUDA_TOOLS)/wheels
# Where the stand-in leaves the modules that `doctor` loads, with their programs spliced in.
CUDA_MODULES := $(CUDA_TOOLS)/modules
STAND_IN := $(CUDA)/stand_in

.PHONY: ptx cuda-stand-in cuda-counts gpu-check cuda-check cuda-check-all cuda-check-ptx \
	cuda-check-assembly cuda-check-tests cuda-check-address cuda-check-thread cuda-check-script \
	cuda-check-slow cuda-programs

$(CUDA_WHEELS)/ready: $(CUDA)/requirements.txt | packages
	python3 -m venv $(CUDA_TOOLS)/python
	$(CUDA_TOOLS)/python/bin/pip install --quiet --disable-pip-version-check --no-deps --upgrade \
		--target $(CUDA_WHEELS) --requirement $<
	touch $@

ptx: $(CUDA_WHEELS)/ready
	python3 $(CUDA)/tools/ptx.py write $(CUDA_WHEELS)

STAND_IN_CXX := g++ -std=c++20 -fPIC -fvisibility=hidden -Wall -Wextra -Werror -Wno-unknown-pragmas
STAND_IN_HEADERS := $(wildcard $(STAND_IN)/*.h $(STAND_IN)/*/*.h)
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread

STAND_IN_OBJECTS := $(patsubst %,$(CUDA_TOOLS)/objects/%.o,driver cufft source/engine source/listing \
	ptx/engine ptx/parse ptx/operations)
SOURCE_ENGINE := $(filter $(CUDA_TOOLS)/objects/source/%,$(STAND_IN_OBJECTS))

# The interpreter's arithmetic is far faster with this machine's own vector and FMA instructions.
$(CUDA_TOOLS)/objects/ptx/operations.o: TUNING := -march=native -ffp-contract=off
$(STAND_IN_OBJECTS): $(CUDA_TOOLS)/objects/%.o: $(STAND_IN)/%.cpp $(STAND_IN_HEADERS) | packages
	@mkdir -p $(@D)
	$(STAND_IN_CXX) -O2 $(TUNING) -c $< -o $@

# The driver that interprets the PTX.
$(CUDA_TOOLS)/stand-in/libcuda.so: $(filter-out $(SOURCE_ENGINE),$(STAND_IN_OBJECTS))
	@mkdir -p $(@D)
	$(STAND_IN_CXX) -shared $^ -o $@
	ln -sf libcuda.so $@.1 && ln -sf libcuda.so $(@D)/libcufft.so

cuda-stand-in: $(CUDA_TOOLS)/stand-in/libcuda.so

# The drivers that run the source under a sanitizer. Only the kernels are instrumented.
$(CUDA_TOOLS)/sanitized-%/libcuda.so: $(CUDA_TOOLS)/objects/driver.o $(SOURCE_ENGINE) \
		$(STAND_IN)/source/kernels.cpp $(wildcard $(CUDA)/src/*)
	@mkdir -p $(@D)
	for bits in 32 64; do \
		$(STAND_IN_CXX) -O1 -g1 $(SANITIZE_$*) -DPRECISION=$$bits \
			-c $(STAND_IN)/source/kernels.cpp -o $(@D)/$$bits.o || exit; \
	done
	$(STAND_IN_CXX) -shared $(SANITIZE_$*) $(filter %.o,$^) $(@D)/32.o $(@D)/64.o -o $@

ON_STAND_IN := LD_LIBRARY_PATH=$(CUDA_TOOLS)/stand-in
CUDA_TESTS := cargo test --workspace --locked --test cuda

cuda-check: rust packages
	$(MAKE) --jobs=2 --output-sync --no-print-directory cuda-check-all

cuda-check-all: cuda-check-tests cuda-check-ptx

# The first repeats the comparison that the test of `doctor` makes. The reference cases stay in f32.
SLOW_CUDA_TESTS := every_kernel_agrees_with_the_cpu the_python_program_did_in_f64 \
	every_built_in_model_agrees_with_the_cpu

cuda-check-slow: cuda-stand-in cuda-programs cuda-check-script cuda-check-thread \
		cuda-check-address $(CUDA_WHEELS)/ready
	python3 $(CUDA)/tools/assemble.py --all $(CUDA_WHEELS) $(CUDA_MODULES)
	$(ON_STAND_IN) $(CUDA_TESTS) -- --ignored $(SLOW_CUDA_TESTS)

# The whole workspace, so that this shares the build of `make test-rust`.
cuda-programs: rust
	cargo test --workspace --locked --no-run

cuda-check-ptx: $(CUDA_WHEELS)/ready
	python3 $(CUDA)/tools/ptx.py check $(CUDA_WHEELS)

cuda-check-assembly: cuda-check-thread $(CUDA_WHEELS)/ready
	python3 $(CUDA)/tools/assemble.py $(CUDA_WHEELS) $(CUDA_MODULES)

cuda-check-tests: cuda-stand-in cuda-programs
	$(ON_STAND_IN) STAND_IN_LAST_BLOCKS=1 STAND_IN_MEMORY=30000000000 \
		cargo test --workspace --locked --lib -- --ignored on_cuda
	$(ON_STAND_IN) $(CUDA_TESTS) -- --ignored $(SLOW_CUDA_TESTS:%=--skip %)

# $(call sanitized_doctor,SANITIZER,RUNTIME). The runtimes cannot cope with some kernels' widest
# randomisation of addresses, so it is switched off where that is allowed.
sanitized_doctor = $$(setarch -R true 2>/dev/null && echo setarch -R) env HOME=$(CUDA_TOOLS) \
	LD_LIBRARY_PATH=$(CUDA_TOOLS)/sanitized-$(1) LD_PRELOAD=$$(g++ -print-file-name=$(2)) \
	target/debug/super_hydro doctor --backend cuda --quick >$(CUDA_TOOLS)/$(1).log \
	|| { cat $(CUDA_TOOLS)/$(1).log; exit 1; }

# This one also reverses the threads, and has the least shared memory of any supported GPU.
cuda-check-address: $(CUDA_TOOLS)/sanitized-address/libcuda.so cuda-programs
	ASAN_OPTIONS=detect_leaks=0 STAND_IN_REVERSED=1 STAND_IN_SHARED=49152 \
		$(call sanitized_doctor,address,libasan.so)

cuda-check-thread: $(CUDA_TOOLS)/sanitized-thread/libcuda.so cuda-programs
	rm -rf $(CUDA_MODULES) && mkdir -p $(CUDA_MODULES)
	TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1 STAND_IN_MODULES=$(CUDA_MODULES) \
		$(call sanitized_doctor,thread,libtsan.so)

cuda-counts: cuda-stand-in cuda-programs
	$(ON_STAND_IN) python3 $(CUDA)/tools/count.py target/debug/super_hydro

# $(call gpu_check_folder,FOLDER,FOLDER OF THE BUILD)
define gpu_check_folder
	rm -rf $(1) && mkdir -p $(1)
	cp $(2)/super_hydro $(2)/examples/timed_stir $(1)
	cd $(1) && strip super_hydro timed_stir && gzip --fast super_hydro timed_stir
	cp bench/gpu/*.py bench/*.toml bench/cpu/launch.py bench/cpu/problem.py $(1)
	python3 $(CUDA)/tools/ptx.py single $(CUDA_WHEELS) bench/gpu/peer.cu >$(1)/peer.ptx
endef

gpu-check: rust $(CUDA_WHEELS)/ready
	cargo build --release --locked --bins --example timed_stir
	$(call gpu_check_folder,target/gpu-check,target/release)
	@du -sh target/gpu-check
	@test $$(cat target/gpu-check/* | wc -c) -lt 30000000 || { echo "It must stay under 30 MB." >&2; exit 1; }
	@echo "Copy that folder to the GPU host, and run there: python3 gpu-check/check.py"

cuda-check-script: cuda-stand-in cuda-programs $(CUDA_WHEELS)/ready
	$(call gpu_check_folder,$(CUDA_TOOLS)/gpu-check,target/debug)
	cd $(CUDA_TOOLS)/gpu-check && $(ON_STAND_IN) HOME=$(CUDA_TOOLS) PYTHONPATH=$(CUDA_WHEELS) \
		python3 check.py --small || { cat report.md; exit 1; }
	grep -q '| cuFFT graph |' $(CUDA_TOOLS)/gpu-check/report.md
	grep -q '| Three dimensions | ok |' $(CUDA_TOOLS)/gpu-check/report.md
	grep -q '| The main job | ok |' $(CUDA_TOOLS)/gpu-check/report.md

# make ptx            regenerates the embedded PTX, after a change in kernels/cuda/src.
# make cuda-stand-in  builds the stand-in driver, which runs the kernels with no GPU.
# make cuda-check     every check of the CUDA back end that needs no GPU.
# docs/cuda.md describes them.

CUDA := kernels/cuda
CUDA_TOOLS := $(CURDIR)/.tools/cuda
CUDA_WHEELS := $(CUDA_TOOLS)/wheels
STAND_IN := $(CUDA)/stand_in

.PHONY: ptx cuda-stand-in cuda-check cuda-check-ptx cuda-check-kernels cuda-check-binary \
	cuda-check-address cuda-check-thread

# The oldest CUDA 12, since a driver refuses PTX that is newer than itself.
$(CUDA_WHEELS)/ready: | packages
	python3 -m venv $(CUDA_TOOLS)/pip
	$(CUDA_TOOLS)/pip/bin/pip install --quiet --disable-pip-version-check --no-deps --upgrade \
		--target $(CUDA_WHEELS) nvidia-cuda-nvrtc-cu12==12.0.140 nvidia-cuda-nvcc-cu12==12.0.140
	touch $@

ptx: $(CUDA_WHEELS)/ready
	python3 $(CUDA)/tools/ptx.py write $(CUDA_WHEELS)

STAND_IN_CXX := g++ -std=c++20 -fPIC -fvisibility=hidden -Wall -Wextra -Werror -Wno-unknown-pragmas
STAND_IN_HEADERS := $(wildcard $(STAND_IN)/*.h $(STAND_IN)/*/*.h)
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_thread := -fsanitize=thread

STAND_IN_OBJECTS := $(patsubst %,$(CUDA_TOOLS)/objects/%.o,driver source/engine ptx/engine ptx/parse ptx/operations)

# The interpreter's arithmetic is far faster with this machine's own vector and FMA instructions.
$(CUDA_TOOLS)/objects/ptx/operations.o: TUNING := -march=native -ffp-contract=off
$(STAND_IN_OBJECTS): $(CUDA_TOOLS)/objects/%.o: $(STAND_IN)/%.cpp $(STAND_IN_HEADERS) | packages
	@mkdir -p $(@D)
	$(STAND_IN_CXX) -O2 $(TUNING) -c $< -o $@

# The driver that interprets the PTX.
$(CUDA_TOOLS)/stand-in/libcuda.so: $(filter-out %/source/engine.o,$(STAND_IN_OBJECTS))
	@mkdir -p $(@D)
	$(STAND_IN_CXX) -shared $^ -o $@

cuda-stand-in: $(CUDA_TOOLS)/stand-in/libcuda.so

# The drivers that run the source under a sanitizer. Only the kernels are instrumented.
$(CUDA_TOOLS)/sanitized-%/libcuda.so: $(CUDA_TOOLS)/objects/driver.o $(CUDA_TOOLS)/objects/source/engine.o \
		$(STAND_IN)/source/kernels.cpp $(wildcard $(CUDA)/src/*)
	@mkdir -p $(@D)
	for bits in 32 64; do \
		$(STAND_IN_CXX) -O1 -g1 $(SANITIZE_$*) -DPRECISION=$$bits \
			-c $(STAND_IN)/source/kernels.cpp -o $(@D)/$$bits.o || exit; \
	done
	$(STAND_IN_CXX) -shared $(SANITIZE_$*) $(filter %.o,$^) $(@D)/32.o $(@D)/64.o -o $@

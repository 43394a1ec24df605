# On Debian it needs g++, pkg-config, libvkfft-dev, libvulkan-dev and glslang-dev.
OUT ?= ../../../target/vkfft
HEADER ?= /usr/include/vkFFT.h

# The host's share of a transform is too small to be worth the minutes that optimising VkFFT's header takes.
$(OUT)/ndgpu-peer-vkfft: main.cpp gpu.h $(OUT)/vkFFT.h
	$(CXX) -std=c++17 -O0 -DVKFFT_BACKEND=0 -I$(OUT) -include glslang/Public/resource_limits_c.h main.cpp -o $@ \
		-lvulkan -lglslang-default-resource-limits $(shell pkg-config --libs --static glslang spirv)

# VkFFT 1.2.26 spells out the limits of an older glslang than Debian 12's, so a copy takes glslang's own.
$(OUT)/vkFFT.h: $(HEADER)
	mkdir -p $(OUT)
	sed '/glslang_resource_t default_resource = {/,/} };/c const auto default_resource = *glslang_default_resource();' $< > $@

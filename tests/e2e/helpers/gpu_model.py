"""The files and variables with which the real ROCr takes tests/gpu_model for a GPU."""

from helpers.graft import BINARY

MODEL = BINARY.with_name("libgpu-model.so")
# The kernel's `gfx_target_version`, and a PCI device that has it.
GPUS = {
    "gfx942": (90402, 0x74A1),
    "gfx950": (90500, 0x75A3),
    "gfx1100": (110000, 0x744C),
    "gfx1150": (110500, 0x150E),
}
# graft-smoke sizes its work by the memory, and the model does that work on the CPU. hipBLASLt needs this much to start.
MEMORY = 48 << 20


def properties(**values):
    return "".join(f"{name} {value}\n" for name, value in values.items())


def topology(architecture):
    """A CPU node and a GPU node, as the driver would show them in /sys/class/kfd/kfd/topology."""
    version, device = GPUS[architecture]
    is_cdna = architecture.startswith("gfx9")
    cpu = {"cpu_cores_count": 1, "simd_count": 0, "caches_count": 0}
    gpu = {
        "cpu_cores_count": 0,
        "simd_count": 32,
        "caches_count": 2,
        "simd_id_base": 0x80000000,
        "max_waves_per_simd": 8,
        "lds_size_in_kb": 64,
        "wave_front_size": 64 if is_cdna else 32,
        "array_count": 1,
        "simd_arrays_per_engine": 1,
        "cu_per_simd_array": 8,
        "simd_per_cu": 4,
        "max_slots_scratch_cu": 32,
        "gfx_target_version": version,
        "vendor_id": 0x1002,
        "device_id": device,
        "location_id": 0x100,
        "drm_render_minor": 128,
        "num_sdma_engines": 2,
        "num_sdma_queues_per_engine": 8,
        "num_cp_queues": 24,
        "max_engine_clk_fcompute": 2100,
        "fw_version": 200,
        "sdma_fw_version": 24,
        "capability": 0x2280 | is_cdna << 26,  # doorbells of version 2, and ECC in the SRAM
        "num_xcc": 1,
    }
    files = {"generation_id": "1\n", "system_properties": properties(platform_oem=0, platform_id=0, platform_rev=0)}
    for node, (own, gpu_id, heap, size) in enumerate([(cpu, 0, 0, 8 << 30), (gpu, 2, 1, MEMORY)]):
        link = properties(type=2, node_from=node, node_to=1 - node, weight=20, flags=1)
        files |= {
            f"nodes/{node}/gpu_id": f"{gpu_id}\n",  # ROCr wants a GPU's to be its node's number plus one
            f"nodes/{node}/properties": properties(mem_banks_count=1, io_links_count=1, p2p_links_count=0, **own),
            f"nodes/{node}/mem_banks/0/properties": properties(heap_type=heap, size_in_bytes=size, width=64),
            f"nodes/{node}/io_links/0/properties": link,
        }
    for level, size in ((1, 32), (2, 4096)):
        cache = properties(processor_id_low=0x80000000, level=level, size=size, cache_line_size=128, type=9)
        files[f"nodes/1/caches/{level - 1}/properties"] = cache
    return files


def variables(topology_directory, model):
    return {
        "HSA_MODEL_TOPOLOGY": topology_directory,
        "HSA_MODEL_LIB": model,
        "LD_PRELOAD": model,
        "GPU_FORCE_BLIT_COPY_SIZE": "0",  # or HIP would copy with kernels of its own
        "HSA_DISABLE_IMAGE": "1",
        "ROCBLAS_DEVICE_MEMORY_SIZE": str(1 << 20),  # its usual workspace would not fit
    }

// The sides that have a kernel of their own. tools/ptx.py and kernels/src/cuda/layout.rs read this.
//
// A side is outer * middle * inner points; an inner radix of 16 has no bank conflicts. A line has
// `threads` threads. `most` is the most threads to a block in f32, which limits their registers.
// Sides of screens come in f32 alone.
//
//    side, outer, middle, inner, threads, most
FUSED(32, 2, 1, 16, 2, 512)
FUSED(64, 4, 1, 16, 4, 512)
FUSED(128, 8, 1, 16, 8, 512)
FUSED(256, 16, 1, 16, 16, 512)
FUSED(512, 2, 16, 16, 32, 512)
FUSED(1024, 4, 16, 16, 64, 512)
FUSED(2048, 8, 16, 16, 128, 1024)
FUSED(4096, 16, 16, 16, 256, 1024)
SCREEN(360, 6, 10, 6, 64, 512)
SCREEN(540, 9, 10, 6, 64, 512)
SCREEN(640, 10, 4, 16, 64, 512)
SCREEN(720, 9, 5, 16, 96, 768)
SCREEN(960, 15, 4, 16, 64, 512)
SCREEN(1080, 10, 12, 9, 128, 1024)
SCREEN(1280, 10, 8, 16, 128, 1024)
SCREEN(1920, 15, 8, 16, 128, 1024)
SCREEN(2160, 15, 9, 16, 160, 768)
SCREEN(3840, 15, 16, 16, 256, 1024)

/* Shows that reading PTX takes time and memory in proportion to the file. */
#include "base/text.h"
#include "base/thread.h"

#include <ptxrt.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
#include <malloc.h>

static double heap_bytes(void) {
    struct mallinfo2 info = mallinfo2();
    return (double)(info.uordblks + info.hblkhd);
}
#else
static double heap_bytes(void) { return 0; }
#endif

enum { ROUNDS = 7 };

typedef struct shape {
    const char *name;
    unsigned kernels, statements;
} shape;

static prt_text generate(unsigned kernels, unsigned statements) {
    prt_text text = {0};
    prt_text_printf(&text, ".version 8.0\n.target sm_75\n.address_size 64\n");
    for (unsigned k = 0; k < kernels; k++) {
        prt_text_printf(
            &text,
            ".global .u32 v%u;\n.visible .entry _Z8k%07uPfi(.param .u64 x, .param .u32 n)\n"
            "{\n\t.shared .align 4 .b8 tile[1024];\n",
            k, k);
        for (unsigned s = 0; s < statements; s++)
            prt_text_printf(&text,
                            s % 40 ? "\tfma.rn.f32 \t%%f%u, %%f2, %%f3, 0f3F800000;\n"
                                   : "\t{ mov.b64 {%%r%u, %%r2}, %%fd1; } // inline\n",
                            s);
        prt_text_printf(&text, "}\n");
    }
    return text;
}

typedef struct cost {
    double megabytes, milliseconds, heap_megabytes;
} cost;

static cost measure(unsigned kernels, unsigned statements) {
    prt_text text = generate(kernels, statements);
    cost best = {.megabytes = (double)text.length / 1e6, .milliseconds = 1e9};
    for (int round = 0; round < ROUNDS; round++) {
        ptxrt_code *code;
        const ptxrt_signature *const *found;
        uint32_t count;
        double heap = heap_bytes();
        int64_t start = prt_now_ns();
        if (ptxrt_code_open_memory(text.data, text.length, NULL, &code, NULL) ||
            ptxrt_image_kernels(ptxrt_code_image(code, 0), &found, &count, NULL) ||
            count != kernels) {
            fprintf(stderr, "the generated module was not read correctly\n");
            exit(1);
        }
        double milliseconds = (double)(prt_now_ns() - start) / 1e6;
        if (milliseconds < best.milliseconds)
            best.milliseconds = milliseconds;
        best.heap_megabytes = (heap_bytes() - heap) / 1e6;
        ptxrt_release(code);
    }
    prt_text_free(&text);
    return best;
}

int main(void) {
#ifdef M_MMAP_THRESHOLD
    /* Otherwise only the larger size would pay for fresh pages in each round. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
#endif
    const shape shapes[] = {{"large kernels", 200, 750}, {"tiny kernels", 20000, 2}};
    printf("%-14s %8s %9s %9s %9s\n", "module", "kernels", "file MB", "ms", "heap MB");
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        cost costs[2];
        for (unsigned at = 0, kernels = shapes[i].kernels; at < 2; at++, kernels *= 10) {
            costs[at] = measure(kernels, shapes[i].statements);
            printf("%-14s %8u %9.1f %9.2f %9.1f\n", shapes[i].name, kernels, costs[at].megabytes,
                   costs[at].milliseconds, costs[at].heap_megabytes);
        }
        printf("%-14s %8s %8.1fx %8.1fx %8.1fx\n", "  growth", "",
               costs[1].megabytes / costs[0].megabytes,
               costs[1].milliseconds / costs[0].milliseconds,
               costs[1].heap_megabytes / costs[0].heap_megabytes);
    }
    return 0;
}

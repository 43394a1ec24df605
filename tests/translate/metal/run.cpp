// Runs the kernel on each trial of standard input, and writes its result. Its argument is what becomes of subnormals:
// `kept` or `flushed`.

#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

#include "kernel.metal"

int main(int, char **arguments) {
    // Subnormal results, and operands, are zero.
    const unsigned flushing = 0x8000 | 0x40;
    _mm_setcsr(strcmp(arguments[1], "flushed") == 0 ? _mm_getcsr() | flushing : _mm_getcsr() & ~flushing);
    for (Trial trial; fread(&trial, sizeof trial, 1, stdin) == 1;) {
        run_trial(trial);
        fwrite(&trial.result, sizeof trial.result, 1, stdout);
    }
}

// Prints a hash of the system's maths. It must be the same whichever library the program is linked to.

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tickback.h>

int main(void) {
    TbRng rng = 1;
    uint64_t hash = 0, bits;
    for (int left = 1000; left > 0; left--) {
        double number = tb_rng_below(&rng, 1000000) / 7.0, result = cbrt(number);
        memcpy(&bits, &result, sizeof bits);
        hash = hash * 31 + bits;
    }
    printf("%016llx\n", (unsigned long long)hash);
}

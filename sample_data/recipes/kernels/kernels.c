/* Twenty small kernels that load a processor in different ways.
 *
 *   kernels KERNEL SIZE [COUNTS]
 *
 * SIZE is that of the array: small (16 KiB), medium (256 KiB) or large (2 MiB). A smaller array is gone over
 * more often. The file COUNTS, if there is one, is copied to the output for perfx to read.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGE (1u << 19)

static uint32_t a[LARGE], b[LARGE], n, state = 1;

static uint32_t next_random(void) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static uint32_t sum(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < n; i++) total += a[i];
    return total;
}

static uint32_t prefix_sum(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < n; i++) b[i] = total += a[i];
    return b[n / 2];
}

static uint32_t stencil(void) {
    for (uint32_t i = 2; i < n - 2; i++) b[i] = a[i - 2] + 2 * a[i - 1] + 4 * a[i] + 2 * a[i + 1] + a[i + 2];
    return b[n / 2];
}

static uint32_t stride(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < n; i++) total += a[i * 17 & (n - 1)];
    return total;
}

static uint32_t transpose(void) {
    uint32_t rows = n / 64;
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < 64; column++) b[column * rows + row] = a[row * 64 + column];
    return b[n / 2];
}

static uint32_t gather(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < n; i++) total += a[a[i] & (n - 1)];
    return total;
}

static uint32_t histogram(void) {
    for (uint32_t i = 0; i < n; i++) b[a[i] & (n - 1)]++;
    return b[0];
}

static uint32_t chase(void) {
    uint32_t place = 0;
    for (uint32_t i = 0; i < n; i++) place = (a[place] + i) & (n - 1);
    return place;
}

static uint32_t filter(void) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < n; i++)
        if ((a[i] ^ next_random()) & 1) b[kept++] = a[i];
    return kept;
}

static uint32_t fnv(void) {
    uint32_t hash = 2166136261u;
    for (uint32_t i = 0; i < 4 * n; i++) hash = (hash ^ ((unsigned char *)a)[i]) * 16777619u;
    return hash;
}

static uint32_t crc(void) {
    uint32_t remainder = 0;
    for (uint32_t i = 0; i < n; i++) {
        remainder ^= a[i] & 255;
        for (int bit = 0; bit < 8; bit++) remainder = remainder >> 1 ^ (0xEDB88320u & -(remainder & 1));
    }
    return remainder;
}

static uint32_t count_bits(void) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < n; i++)
        for (uint32_t word = (a[i] ^ next_random()) & 0xFFFF; word; word &= word - 1) bits++;
    return bits;
}

static uint32_t gcd(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t x = a[i] & 255, y = next_random() & 255;
        while (y) {
            uint32_t rest = x % y;
            x = y;
            y = rest;
        }
        total += x;
    }
    return total;
}

static uint32_t sieve(void) {
    uint32_t primes = 0;
    memset(b, 0, n * sizeof *b);
    for (uint32_t i = 2; i < n; i++) {
        if (b[i]) continue;
        primes++;
        for (uint32_t multiple = 2 * i; multiple < n; multiple += i) b[multiple] = 1;
    }
    return primes;
}

static uint32_t hash_table(void) {
    uint32_t probes = 0;
    memset(b, 0, n * sizeof *b);
    for (uint32_t i = 0; i < n / 4 * 3; i++) {
        uint32_t slot = next_random() & (n - 1);
        for (; b[slot]; probes++) slot = (slot + 1) & (n - 1);
        b[slot] = a[i] | 1;
    }
    return probes;
}

static uint32_t tree_walk(void) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < n / 4; i++) {
        uint32_t key = next_random(), node = 1;
        while (node < n) node = 2 * node + (key > a[node]);
        total += node;
    }
    return total;
}

static uint32_t heap(void) {
    for (uint32_t i = 1; i < n; i++) {
        uint32_t value = a[i] ^ next_random(), place = i;
        for (; place > 1 && b[place / 2] < value; place /= 2) b[place] = b[place / 2];
        b[place] = value;
    }
    return b[1];
}

static int ascending(const void *x, const void *y) {
    return (*(const uint32_t *)x > *(const uint32_t *)y) - (*(const uint32_t *)x < *(const uint32_t *)y);
}

static uint32_t sort(void) {
    for (uint32_t i = 0; i < n / 8; i++) b[i] = a[i] ^ next_random();
    qsort(b, n / 8, sizeof *b, ascending);
    return b[0];
}

static uint32_t interpret(void) {
    uint32_t x = 1, y = 2;
    for (uint32_t i = 0; i < n; i++) {
        switch (next_random() & 7) {
        case 0: x += a[i]; break;
        case 1: x ^= y; break;
        case 2: y = a[i]; break;
        case 3: x *= 3; break;
        case 4: y -= x; break;
        case 5: b[i] = x; break;
        case 6: x >>= 1; break;
        case 7: y |= 5; break;
        }
    }
    return x + y;
}

static uint32_t format(void) {
    char text[16];
    uint32_t digits = 0;
    for (uint32_t i = 0; i < n; i += 8) digits += snprintf(text, sizeof text, "%u", a[i]);
    return digits;
}

#define KERNEL(name) {#name, name}
static const struct {
    const char *name;
    uint32_t (*run)(void);
} KERNELS[] = {
    KERNEL(sum),       KERNEL(prefix_sum), KERNEL(stencil), KERNEL(stride),    KERNEL(transpose),
    KERNEL(gather),    KERNEL(histogram),  KERNEL(chase),   KERNEL(filter),    KERNEL(fnv),
    KERNEL(crc),       KERNEL(count_bits), KERNEL(gcd),     KERNEL(sieve),     KERNEL(hash_table),
    KERNEL(tree_walk), KERNEL(heap),       KERNEL(sort),    KERNEL(interpret), KERNEL(format),
};

static void print_file(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return;
    for (int c; (c = getc(file)) != EOF;) putchar(c);
    fclose(file);
}

int main(int argc, char **argv) {
    uint32_t (*run)(void) = NULL, result = 0;
    if (argc >= 3) {
        for (size_t i = 0; i < sizeof KERNELS / sizeof *KERNELS; i++)
            if (!strcmp(argv[1], KERNELS[i].name)) run = KERNELS[i].run;
        if (!strcmp(argv[2], "small")) n = LARGE / 128;
        if (!strcmp(argv[2], "medium")) n = LARGE / 8;
        if (!strcmp(argv[2], "large")) n = LARGE;
    }
    if (!run || !n) {
        fputs("usage: kernels KERNEL small|medium|large [COUNTS]\n", stderr);
        return 2;
    }
    for (uint32_t i = 0; i < n; i++) a[i] = next_random();
    for (uint32_t pass = 0; pass < 2 * LARGE / n; pass++) result += run();
    printf("result %u\n", result);
    if (argc > 3) print_file(argv[3]);
    return 0;
}

/* Counts the different words of a generated text: `wordcount prose` or `wordcount log`. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 400000, LONGEST = 32, BUCKETS = 1024 };

struct entry {
    struct entry *next;
    uint32_t hash;
    long count;
    char word[LONGEST];
};

static struct entry *buckets[BUCKETS];
static long different;

/* Prose repeats a few words. A log is full of ids. */
static void next_word(char *word, uint32_t vocabulary) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    uint32_t number = (uint32_t)(state >> 33) % vocabulary;
    word = stpcpy(word, "Word");
    do *word++ = '0' + number % 10; while (number /= 10);
    *word = 0;
}

static void fold_case(char *word) {
    for (size_t i = 0; i < strlen(word); i++)
        if (word[i] >= 'A' && word[i] <= 'Z') word[i] += 'a' - 'A';
}

static uint32_t hash_of(const char *word) {
    uint32_t hash = 2166136261u;
    for (; *word; word++) hash = (hash ^ (unsigned char)*word) * 16777619u;
    return hash;
}

static void count(const char *word) {
    uint32_t hash = hash_of(word);
    struct entry **first = &buckets[hash % BUCKETS], *entry = *first;
    while (entry && (entry->hash != hash || strcmp(entry->word, word))) entry = entry->next;
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry) return perror("wordcount"), exit(1);
        strcpy(entry->word, word);
        entry->hash = hash;
        entry->next = *first;
        *first = entry;
        different++;
    }
    entry->count++;
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: wordcount prose|log\n", stderr), 2;
    uint32_t vocabulary = strcmp(argv[1], "log") == 0 ? 20000 : 500;
    char word[LONGEST];
    for (int i = 0; i < WORDS; i++) {
        next_word(word, vocabulary);
        fold_case(word);
        count(word);
    }
    printf("%ld different words in %d\n", different, WORDS);
    return 0;
}

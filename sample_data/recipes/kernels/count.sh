#!/bin/sh
# Runs a command once under Cachegrind, and leaves its counts in counts.txt. Without Valgrind they stay unknown.
set -e
command -v valgrind > /dev/null || exit 0
valgrind --quiet --tool=cachegrind --cache-sim=yes --branch-sim=yes --cachegrind-out-file=cachegrind.out \
    --I1=32768,8,64 --D1=49152,12,64 --LL=1048576,16,64 "$@"
awk '
    $1 == "events:" { split($0, names) }
    $1 == "summary:" { for (i = 2; i <= NF; i++) count[names[i]] = $i }
    END {
        print "instructions", count["Ir"]
        print "loads", count["Dr"]
        print "stores", count["Dw"]
        print "l1_misses", count["D1mr"] + count["D1mw"]
        print "l2_misses", count["DLmr"] + count["DLmw"]
        print "branches", count["Bc"] + count["Bi"]
        print "mispredicts", count["Bcm"] + count["Bim"]
    }' cachegrind.out > counts.txt

"""The benchmarks of the best-known suites, by language. Reports give flags by language, but not this."""

from collections.abc import Collection

_SUITES = {
    "SPEC CINT2006": {
        "C": "400.perlbench 401.bzip2 403.gcc 429.mcf 445.gobmk 456.hmmer 458.sjeng 462.libquantum "
        "464.h264ref",
        "C++": "471.omnetpp 473.astar 483.xalancbmk",
    },
    "SPEC CFP2006": {
        "C": "433.milc 470.lbm 482.sphinx3",
        "C++": "444.namd 447.dealII 450.soplex 453.povray",
        "Fortran": "410.bwaves 416.gamess 434.zeusmp 437.leslie3d 459.GemsFDTD 465.tonto",
        "C Fortran": "435.gromacs 436.cactusADM 454.calculix 481.wrf",
    },
    "SPECrate 2017 Integer": {
        "C": "500.perlbench_r 502.gcc_r 505.mcf_r 525.x264_r 557.xz_r",
        "C++": "520.omnetpp_r 523.xalancbmk_r 531.deepsjeng_r 541.leela_r",
        "Fortran": "548.exchange2_r",
    },
    "SPECspeed 2017 Integer": {
        "C": "600.perlbench_s 602.gcc_s 605.mcf_s 625.x264_s 657.xz_s",
        "C++": "620.omnetpp_s 623.xalancbmk_s 631.deepsjeng_s 641.leela_s",
        "Fortran": "648.exchange2_s",
    },
    "SPECrate 2017 Floating Point": {
        "C": "519.lbm_r 538.imagick_r 544.nab_r",
        "C++": "508.namd_r 510.parest_r",
        "Fortran": "503.bwaves_r 549.fotonik3d_r 554.roms_r",
        "C Fortran": "521.wrf_r 527.cam4_r",
        "C C++": "511.povray_r 526.blender_r",
        "C C++ Fortran": "507.cactuBSSN_r",
    },
    "SPECspeed 2017 Floating Point": {
        "C": "619.lbm_s 638.imagick_s 644.nab_s",
        "Fortran": "603.bwaves_s 649.fotonik3d_s 654.roms_s",
        "C Fortran": "621.wrf_s 627.cam4_s 628.pop2_s",
        "C C++ Fortran": "607.cactuBSSN_s",
    },
    "SPEC ACCEL OpenCL": {
        "C": "110.fft 114.mriq 116.histo 117.bfs 118.cutcp 121.lavamd 124.hotspot 127.srad 128.heartwall "
        "140.bplustree",
        "C++": "101.tpacf 103.stencil 104.lbm 112.spmv 120.kmeans 122.cfd 123.nw 125.lud 126.ge",
    },
    "SPEC ACCEL OpenACC": {
        "C": "303.ostencil 304.olbm 314.omriq 352.ep 354.cg 357.csp 370.bt",
        "Fortran": "350.md 351.palm 355.seismic 356.sp 360.ilbdc 363.swim",
        "C Fortran": "353.clvrleaf 359.miniGhost",
    },
    "SPEC ACCEL OpenMP": {
        "C": "503.postencil 504.polbm 514.pomriq 552.pep 554.pcg 557.pcsp 570.pbt",
        "Fortran": "550.pmd 551.ppalm 555.pseismic 556.psp 560.pilbdc 563.pswim",
        "C Fortran": "553.pclvrleaf 559.pmniGhost",
    },
    "SPEC OMP2012": {
        "C": "352.nab 358.botsalgn 359.botsspar 367.imagick 372.smithwa",
        "C++": "376.kdtree",
        "Fortran": "350.md 351.bwaves 357.bt331 360.ilbdc 362.fma3d 363.swim 370.mgrid331 371.applu331",
    },
    "SPEC MPIM2007": {
        "C": "104.milc 122.tachyon",
        "C++": "126.lammps",
        "Fortran": "107.leslie3d 113.GemsFDTD 129.tera_tf 137.lu",
        "C Fortran": "115.fds4 121.pop2 127.wrf2 128.GAPgeofem 130.socorro 132.zeusmp2",
    },
    "SPEC MPIL2007": {
        "C": "122.tachyon 125.RAxML 142.dmilc",
        "C++": "126.lammps",
        "Fortran": "129.tera_tf 137.lu 143.dleslie 145.lGemsFDTD",
        "C Fortran": "121.pop2 128.GAPgeofem 132.zeusmp2 147.l2wrf2",
    },
    "SPEChpc 2021 Tiny": {
        "C": "505.lbm_t 513.soma_t 518.tealeaf_t 521.miniswp_t 534.hpgmgfv_t",
        "C++": "532.sph_exa_t",
        "Fortran": "519.clvleaf_t 528.pot3d_t 535.weather_t",
    },
    "SPEChpc 2021 Small": {
        "C": "605.lbm_s 613.soma_s 618.tealeaf_s 621.miniswp_s 634.hpgmgfv_s",
        "C++": "632.sph_exa_s",
        "Fortran": "619.clvleaf_s 628.pot3d_s 635.weather_s",
    },
    "SPEChpc 2021 Medium": {
        "C": "705.lbm_m 718.tealeaf_m 734.hpgmgfv_m",
        "Fortran": "719.clvleaf_m 728.pot3d_m 735.weather_m",
    },
    "SPEChpc 2021 Large": {
        "C": "805.lbm_l 818.tealeaf_l 834.hpgmgfv_l",
        "Fortran": "819.clvleaf_l 828.pot3d_l 835.weather_l",
    },
}
LANGUAGES = {
    benchmark: languages
    for suite in _SUITES.values()
    for languages, benchmarks in suite.items()
    for benchmark in benchmarks.split()
}
"""Each benchmark's languages, in alphabetical order."""


def suite_of(benchmarks: Collection[str]) -> tuple[str, list[str]]:
    """Return the name and benchmarks of the suite that holds these. If none does, return them unnamed.

    A few benchmarks are in two suites. Alone they name neither, and complete neither.
    """
    members = {name: " ".join(suite.values()).split() for name, suite in _SUITES.items()}
    if holders := [name for name in members if set(benchmarks) <= set(members[name])]:
        suite = holders[0] if len(holders) == 1 else ""
        return suite, sorted({benchmark for name in holders for benchmark in members[name]})
    return "", sorted(benchmarks)

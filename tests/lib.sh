# shellcheck shell=bash
# The whole-program tests' harness. It speaks TAP.
#
# Each test is a function, run by "check TITLE FUNCTION" in an empty directory of its own.
# The first command in it that fails ends it. TESTS_ONLY=REGEX runs only the titles that match.
set -u
tests=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
# shellcheck source=tests/mpi.sh
. "$tests/mpi.sh"

# A launcher that started the test run must not be taken for the tests' own.
unset "${!SLURM_@}" "${!PMI_@}" "${!PMIX_@}" "${!FLUX_@}" "${!PALS_@}"
unset MPI_WATTMETER_OPTIONS MPI_WATTMETER_DISABLE
export LC_ALL=C
count=0
scratch=$(mktemp -d)
chmod 755 "$scratch"
trap 'rm -rf "$scratch"; echo "1..$count"' EXIT
mkdir "$scratch/no-sensors"

check() {
    local title=$1 status
    shift
    [[ $title =~ ${TESTS_ONLY-} ]] || return 0
    count=$((count + 1))
    mkdir "$scratch/$count"
    (
        cd "$scratch/$count" || exit
        set -eE -o pipefail
        trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
        command -v jq >/dev/null || missing jq "jq is not installed"
        "$@"
    ) >"$scratch/log" 2>&1
    status=$?
    if ((status == 0)); then
        echo "ok $count - $title"
    elif ((status == 77)); then
        echo "ok $count - $title # SKIP $(tail -n 1 "$scratch/log")"
    else
        echo "not ok $count - $title"
        (cd "$scratch/$count" && tail -v -n 60 ../log out err 2>/dev/null) | sed 's/^/# /'
    fi
}

skip() {
    echo "$*"
    exit 77
}

# missing WHAT REASON: skips the test, or fails it if WHAT is a word in TESTS_REQUIRE.
# WHAT is cluster, jq, slurm, or an MPI's name.
missing() {
    [[ " ${TESTS_REQUIRE-} " == *" $1 "* ]] || skip "$2"
    echo "TESTS_REQUIRE has $1, but $2" >&2
    exit 1
}

# for_each_mpi FUNCTION: calls FUNCTION, which holds checks, once for each working MPI.
for_each_mpi() {
    local name
    for name in "${abis[@]}"; do
        if use_mpi "$name"; then
            "$1"
        else
            check "$name: the tests that need this MPI can run" \
                missing "$name" "$name is not installed, or cannot start two ranks"
        fi
    done
}

# with_one_mpi NAME COMMAND...: for a test that needs only one MPI. Uses NAME's, or else any other.
with_one_mpi() {
    local name
    for name in "$1" "${abis[@]}"; do
        use_mpi "$name" || continue
        "${@:2}"
        return
    done
    missing "$1" "no MPI can start two ranks"
}

# needs_compiler FILE COMPILER [FLAG...]: skips unless the compiler can build the trivial program on
# stdin, which is stored as FILE. After that, a test program that does not compile is a failure.
needs_compiler() {
    cat >"$1"
    "${@:2}" "$1" -o probe || skip "a trivial program does not build with: ${*:2}"
    rm "$1" probe
}

# run STATUS COMMAND...: stores the output in "out" and "err". STATUS may be a pattern.
run() {
    local wanted=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    # shellcheck disable=SC2053
    [[ $status == $wanted && $status != 124 ]] || fail "status $status, not $wanted: $*"
}

# The wrapper with a time limit and no launcher.
wattmeter() {
    timeout -k 5 60 mpi_wattmeter "$@"
}

is_sanitized() {
    grep -qaE '__[at]san_init' "$BUILD_DIR/mpi_wattmeter"
}

fail() {
    echo "$*" >&2
    return 1
}

same() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# Joins the lines that a report has broken at 80 columns. A number stays with its unit.
unwrap() {
    awk '/^(Job|FAILED): / { wrapped = 1 }
         wrapped && /^  / && width + length($1 ($1 ~ /[0-9]$/ ? " " $2 : "")) >= 80 {
             width = length; sub(/^ +/, " "); printf "%s", $0; next }
         { width = length; printf "%s%s", (NR > 1 ? "\n" : ""), $0 }
         END { if (NR) print "" }'
}

# lines COUNT PATTERN FILE: exactly COUNT lines match. Where one is broken depends on such things as
# the host's name, so a line that matches once it is whole again counts too.
lines() {
    local text broken whole
    text=$(tr -d '\0' <"$3" && echo .) || return
    broken=$(printf %s "${text%.}" | grep -acE -- "$2") || true
    whole=$(printf %s "${text%.}" | unwrap | grep -acE -- "$2") || true
    [[ $((broken > whole ? broken : whole)) == "$1" ]] || fail "not $1 lines that match '$2' in $3"
}

# holds FILE CONDITION...: each jq condition is true of the record.
# A plain "jq -e" would pass an empty file, and look only at the last of a condition's values.
holds() {
    local file=$1 condition
    shift
    for condition; do
        jq -en "def near(\$x; \$error): (. - \$x | fabs) <= \$error;
                def noted(\$code): any(.notes[]; .code == \$code);
                [input | $condition] | length > 0 and all" "$file" >/dev/null ||
            fail "false: $condition"$'\n'"$(head -n 40 "$file")"
    done
}

pairs() {
    jq -r '.pairs[] | "\(.src) \(.dst) \(.messages) \(.bytes)"' "$1"
}

# The pairs that the ring program makes on N ranks.
ring_pairs() {
    local rank
    for ((rank = 0; rank < $1; rank++)); do
        echo "$rank $(((rank + 1) % $1)) 1 $((1000 * (rank + 1)))"
    done
}

one_report() {
    lines 1 '^MPI-Wattmeter summary$' out
}

# await COMMAND...: until it succeeds, for 20 s at most.
await() {
    local tries
    for ((tries = 0; tries < 400; tries++)); do
        "$@" && return
        sleep 0.05
    done
    fail "never true: $*"
}

# zone ID NAME [MICROJOULES [RANGE]]: a powercap zone under ./root.
zone() {
    local directory=root/sys/class/powercap/intel-rapl:$1
    mkdir -p "$directory"
    echo "$2" >"$directory/name"
    echo "${3:-1000000}" >"$directory/energy_uj"
    echo "${4:-262143328850}" >"$directory/max_energy_range_uj"
}

export COUNTERFS=$BUILD_DIR/tests/counterfs

needs_cluster() {
    ((EUID == 0)) || missing cluster "the simulated cluster needs root"
    [[ -x $COUNTERFS ]] || missing cluster "the simulated cluster needs FUSE 3's development files"
    # In a chroot, entering a node leaves it.
    "$tests/cluster/simcluster" -n 1 sh -c '"$SIM_SH" node1 test -d "$SIM_DIR/node1"' ||
        missing cluster "namespaces, FUSE or ip(8) do not work here"
}

# on_cluster STATUS NODES RANKS_PER_NODE ARGUMENT...: the arguments go to the launcher.
# Nodes have two sockets. At 100 W and more, a package's counter wraps within 2 s.
on_cluster() {
    needs_cluster
    local status=$1 nodes=$2 slots=$3
    shift 3
    run "$status" timeout -k 5 90 "$tests/cluster/simcluster" -n "$nodes" -s 2 -r 200000000 \
        "$launcher" --host "$(seq -s , -f "node%g:$slots" "$nodes")" "$@" </dev/null
}

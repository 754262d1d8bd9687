# shellcheck shell=bash
# For tests that have read lib.sh.

# two_nodes STATUS ARGUMENT...: a job with two slots on each of two nodes, under interfere, whose
# variables apply.
# shellcheck disable=SC2034,SC2154
two_nodes() {
    local -x LAUNCHER=$launcher
    local launcher=$tests/cluster/interfere
    on_cluster "$1" 2 2 "${@:2}"
}

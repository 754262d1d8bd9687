# shellcheck shell=bash
# The harness, and the makers of sensors under ./root.
# shellcheck source=tests/lib.sh
. "${BASH_SOURCE[0]%/*}/lib.sh"

unset CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES \
    ZE_AFFINITY_MASK

# Neither file modes nor perf_event_paranoid bind root, unless it gives up some rights.
unprivileged() {
    if ((EUID == 0)); then
        setpriv --bounding-set=-dac_override,-dac_read_search,-sys_admin,-perfmon "$@"
    else
        "$@"
    fi
}

# files DIRECTORY NAME=TEXT...: one-line files under ./root.
files() {
    local directory=root/$1 setting
    shift
    for setting; do
        mkdir -p "$(dirname "$directory/${setting%%=*}")"
        echo "${setting#*=}" >"$directory/${setting%%=*}"
    done
}

# chip N NAME=TEXT...
chip() {
    files "sys/class/hwmon/hwmon$1" "${@:2}"
}

# cray NAME=JOULES...
cray() {
    local setting
    for setting; do
        files sys/cray/pm_counters "${setting%=*}=${setting#*=} J 1734094386309238 us"
    done
}

# The four meters of a Grace Hopper module on SOCKET, which draws 400 W.
grace() {
    local number=$((4 * $1)) rail
    for rail in Module:400 Grace:90 CPU:70 SysIO:1; do
        chip $((number++)) device/name=power_meter "device/power1_average=${rail#*:}000000" \
            "device/power1_oem_info=${rail%:*} Power Socket $1"
    done
}

# amd N MODEL WATTS [NAME=TEXT...]: hwmonN, render node 128 + N and PCI bus N.
amd() {
    local device=sys/devices/0000:0$1:00.0
    files "$device" "device=$2" "drm/renderD$((128 + $1))/dev=" "unique_id=5eed$1" "numa_node=$1"
    files dev/dri "renderD$((128 + $1))="
    chip "$1" name=amdgpu
    ln -s "$PWD/root/$device" "root/sys/class/hwmon/hwmon$1/device"
    chip "$1" ${3:+"power1_average=${3}000000"} "${@:4}"
}

# pmu CPUS EVENT...: events that count the nanoseconds of a CPU's clock, and so read as 100 W.
pmu() {
    local event
    files sys/bus/event_source/devices/power type=1 "cpumask=$1"
    for event in "${@:2}"; do
        files sys/bus/event_source/devices/power/events "energy-$event=event=0x00" \
            "energy-$event.scale=1e-7" "energy-$event.unit=Joules"
    done
    wattmeter --sysroot=root -p perf_event -l >out
    ! grep -q unreadable out || skip "perf_event_open may not watch those CPUs here"
}

# measure ARGUMENT...: a run over ./root that leaves r.json.
measure() {
    run 0 wattmeter --sysroot=root -d -o r.json "$@"
}

# then_cray NAME=JOULES...: a run that moves those counters.
then_cray() {
    mv root before
    cp -a before root
    cray "$@"
    mv root after
    mv before root
    measure sh -c 'sleep "$0"; cd after/sys/cray/pm_counters
        for file in *; do mv "$file" ../../../../root/sys/cray/pm_counters; done' "${pause:-0}"
}

# draws FILTER WATTS: the joules that FILTER picks from r.json are those watts for the whole run.
# A loaded machine reads a relayed sensor late, by a quarter of a second at most.
draws() {
    holds r.json ".job.seconds as \$seconds | [$1] | add | near($2 * \$seconds; $2 * ${slack:-0.3})"
}

# Each reading as SOURCE/DEVICE/PLUGIN, with its use unless it is counted, and "~" if integrated.
readings() {
    jq -r '[.nodes[0].sources[] | "\(.name | ltrimstr("energy-"))/\(.device[:12])/\(.plugin)" +
        (if .use == "counted" then "" else "/" + .use end) + (if .integrated then "~" else "" end)]
        | sort | join(" ")' r.json
}

# The codes of the notes on energy.
notes() {
    jq -r '[.notes[].code | select(test("^(sensor|socket|gpu|estimate)"))] | unique | join(" ")' \
        r.json
}

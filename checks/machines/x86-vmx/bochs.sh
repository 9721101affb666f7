# shellcheck shell=bash
# Sourced by run and run-kvm: gives them $here, a folder $tmp, and start_bochs.
#
#   PMU_BOCHS       the binary, with bios.bin and vgabios.bin beside it; default ./build's
#   PMU_BOCHS_CPUS  how many CPUs; default 1
#   PMU_BOCHS_MHZ   the TSC's rate, and so the instructions in an emulated second; default 200
#   PMU_BOCHS_LOG   a file in which to keep Bochs's own log

here=$(dirname "$(readlink -f "$0")")
# shellcheck source-path=SCRIPTDIR source=../debian.sh
. "$here/../debian.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# start_bochs PROFILE CONFIGURATION-LINE...
# The first serial port goes to stdout.  Succeeds if the guest powers off.
start_bochs() {
    local profile=$1 bochs machine copier log=${PMU_BOCHS_LOG:-$tmp/bochs.log}
    shift
    bochs=${PMU_BOCHS:-$("$here/build")}
    mkfifo "$tmp/serial"
    printf '%s\n' >"$tmp/bochsrc" \
        "display_library: nogui" \
        "romimage: file=\"${bochs%/*}/bios.bin\", options=fastboot" \
        "vgaromimage: file=\"${bochs%/*}/vgabios.bin\"" \
        "vga: update_freq=1, realtime=0" \
        "cpu: model=corei7_skylake_x, count=${PMU_BOCHS_CPUS:-1}, ips=${PMU_BOCHS_MHZ:-200}000000" \
        "cpu: quantum=32, ignore_bad_msrs=0, reset_on_triple_fault=0" \
        "memory: guest=1024, host=1024" \
        "clock: sync=none, time0=utc" \
        "com1: enabled=1, mode=file, dev=\"$tmp/serial\"" \
        "info: action=ignore" "panic: action=fatal" "$@"

    cat "$tmp/serial" &
    copier=$!
    exec 3>"$tmp/serial"
    BOCHS_PMU=$profile "$bochs" -q -f "$tmp/bochsrc" </dev/null >"$log" 2>&1 &
    machine=$!
    exec 3>&-
    # shellcheck disable=SC2064 # the number is known now
    trap "kill -KILL $machine 2>/dev/null; exit 143" TERM INT
    wait "$machine" || true
    wait "$copier"

    grep -q 'soft power off\|Shutdown port' "$log" && return
    tail -n 8 "$log" >&2
    die "the machine stopped without powering off"
}

# shellcheck shell=bash
# Sourced by the machines' scripts: fetches and unpacks Debian packages of any
# release and architecture in a private apt directory. Needs no root, and
# writes only below $CACHE.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/pmutest-machines

# Sorted file names go into build_key, so their order must not depend on the user's locale.
export LC_ALL=C

say() { echo "${0#*checks/machines/}: $*" >&2; }

die() {
    say "$*"
    exit 1
}

# need_tools PROGRAM...
need_tools() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || die "$tool is missing: run 'tools/setup test'"
    done
}

# logged LOG COMMAND...: appends the command's output to LOG, and reports progress every 10 seconds.
logged() {
    local log=$1 line start=$SECONDS due=$((SECONDS + 10)) steps=''
    shift
    "$@" 2>&1 | tee -a "$log" | while IFS= read -r line; do
        [[ ! $line =~ ^\[([0-9]+)/([0-9]+)\] ]] || steps=", step ${BASH_REMATCH[1]} of ${BASH_REMATCH[2]}"
        ((SECONDS >= due)) || continue
        due=$((SECONDS + 10))
        say "$((SECONDS - start)) s$steps"
    done && return
    tail -n 30 "$log" >&2
    die "failed: $*; see $log"
}

# build_key TEXT FILE...: a short hash of all that determines a binary, to name its cache folder.
build_key() { { echo "$1" && cat "${@:2}"; } | sha256sum | cut -c 1-12; }

# The Debian archive that the system's apt sources point at.
debian_archive() {
    # shellcheck disable=SC2016 # apt expands these fields, not the shell
    apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
        awk '$1 ~ /^(bullseye|bookworm|trixie|forky|sid)$/ && $2 == "main" && !found++ { print $3 }'
}

# debian_apt SUITE ARCH apt-get|apt-cache ARGUMENT...
# The ARCH "source" selects source packages. The package database is empty,
# so apt sees no dependency as already met.
debian_apt() {
    local suite=$1 arch=$2 tool=$3 dir=$CACHE/apt/$1-$2 archive type=deb
    shift 3
    [ "$arch" != source ] || type=deb-src arch=$(dpkg --print-architecture)
    local options=(
        -o "Dir::Etc::SourceList=$dir/sources.list" -o "Dir::Etc::SourceParts=$dir/none"
        -o "Dir::Etc::Preferences=$dir/status" -o "Dir::Etc::PreferencesParts=$dir/none"
        -o "Dir::State=$dir" -o "Dir::State::status=$dir/status" -o "Dir::Cache=$dir"
        -o "APT::Architecture=$arch" -o "APT::Architectures=$arch"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true
        -o Acquire::Languages=none -o Acquire::Retries=3
    )
    # Lists older than a day may name files that the archive has dropped.
    if [ -z "$(find "$dir/updated" -mmin -1440 2>/dev/null)" ]; then
        archive=$(debian_archive)
        [ -n "$archive" ] || die "the system's apt sources name no Debian archive"
        mkdir -p "$dir/none" "$dir/lists/partial"
        : >"$dir/status"
        echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $suite main" \
            >"$dir/sources.list"
        apt-get "${options[@]}" -qq --error-on=any update >&2 ||
            die "cannot read Debian's package list for $suite"
        touch "$dir/updated"
    fi
    "$tool" "${options[@]}" "$@"
}

# debian_download SUITE ARCH DIR PACKAGE...
debian_download() {
    mkdir -p "$3"
    (cd "$3" && debian_apt "$1" "$2" apt-get -qq download "${@:4}") >&2 ||
        die "cannot download ${*:4} from $1"
}

# debian_source SUITE DIR [--tar-only] PACKAGE: downloads the files of a source package.
debian_source() {
    mkdir -p "$2"
    (cd "$2" && debian_apt "$1" source apt-get -qq source --download-only "${@:3}") >/dev/null ||
        die "cannot download the source of ${*: -1} from $1"
}

# debian_unpack SUITE ARCH DIR PACKAGE...: only the packages named.
debian_unpack() {
    local dir=$3 deb
    debian_download "$1" "$2" "$dir/.debs" "${@:4}"
    for deb in "$dir"/.debs/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" |
            tar -x -C "$dir" --no-same-owner --exclude=./usr/share/{doc,man,locale} \
                --exclude=./{,usr/}lib/modules
    done
    rm -r "$dir/.debs"
}

# debian_closure SUITE ARCH PACKAGE...: these packages and all that they need.
debian_closure() {
    debian_apt "$1" "$2" apt-get --simulate --no-install-recommends install "${@:3}" |
        awk '$1 == "Inst" { print $2 }'
}

# debian_linux SUITE ARCH FLAVOUR DIR [MODULE...]: the release's kernel as DIR/Image,
# and in DIR/modules those of the modules named that it does not have built in.
debian_linux() {
    local suite=$1 arch=$2 dir=$4 image packages
    image=$(debian_apt "$suite" "$arch" apt-cache depends "linux-image-$3" |
        awk '$1 == "Depends:" && $2 ~ /^linux-image/ { print $2 }')
    [ -n "$image" ] || die "$suite has no $3 kernel"
    shift 4
    # Newer releases keep the kernel and its modules in packages of their own.
    mapfile -t packages < <(debian_apt "$suite" "$arch" apt-cache depends "$image" |
        awk -v modules=$# '$1 == "Depends:" &&
            ($2 ~ /^linux-binary/ || modules && $2 ~ /^linux-modules/) { print $2 }')
    debian_download "$suite" "$arch" "$dir/.linux" "$image" "${packages[@]}"
    unpack_linux_packages "$dir" "$@"
}

# local_linux DEB DIR [MODULE...]: the same from a linux-image package of the user's.
local_linux() {
    install -D -m 644 "$1" "$2/.linux/local.deb"
    unpack_linux_packages "${@:2}"
}

unpack_linux_packages() {
    local dir=$1 deb module
    shift
    for deb in "$dir"/.linux/*.deb; do
        dpkg-deb -x "$deb" "$dir/.linux"
    done
    find "$dir/.linux" -type f -name 'vmlinu[xz]*' -exec mv {} "$dir/Image" \;
    [ -s "$dir/Image" ] || die "the Linux package holds no kernel"
    for module; do
        mkdir -p "$dir/modules"
        find "$dir/.linux" -name "$module.ko.xz" -exec xz -d {} +
        find "$dir/.linux" -name "$module.ko" -exec mv {} "$dir/modules" \;
    done
    rm -r "$dir/.linux"
}

# copy_needed FROM TO PROGRAM: every shared library that PROGRAM loads, into TO/lib.
copy_needed() {
    local name path
    for name in $(readelf -d "$3" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
        [ ! -e "$2/lib/$name" ] || continue
        path=$(find "$1" -path "*-linux-gnu/$name" -print -quit)
        [ -n "$path" ] || die "no package holds $name"
        [ ! -L "$path" ] || path=${path%/*}/$(basename "$(readlink "$path")")
        cp "$path" "$2/lib/$name"
        copy_needed "$1" "$2" "$path"
    done
}

# initramfs DIR: its files as an archive that Linux unpacks, on stdout.
initramfs() { (cd "$1" && find . | cpio --quiet -o -H newc -R 0:0); }

# debian_vmm SUITE ARCH PACKAGE PROGRAM ARCHIVE: an initramfs with BusyBox, that QEMU program, any
# x86 firmware that it needs, and the folder of modules that debian_linux left beside ARCHIVE.
debian_vmm() {
    local suite=$1 arch=$2 package=$3 program=$4 dir=${5%/*} packages
    local from=$dir/root to=$dir/initramfs
    mapfile -t packages < <(debian_closure "$suite" "$arch" "$package" busybox-static)
    [ ${#packages[@]} -gt 0 ] || die "$suite has no $package for $arch"
    debian_unpack "$suite" "$arch" "$from" "${packages[@]}"
    mkdir -p "$to"/{bin,lib,dev,proc,sys,tmp,firmware}
    ln -s lib "$to/lib64"
    [ ! -d "$dir/modules" ] || mv "$dir/modules" "$to"
    find "$from" -type f -path '*/bin/busybox' -exec cp {} "$to/bin" \;
    cp "$from/usr/bin/$program" "$to/bin"
    copy_needed "$from" "$to" "$to/bin/$program"
    [ "$arch" != amd64 ] ||
        cp "$from"/usr/share/{seabios/{bios-256k,vgabios-stdvga},qemu/{multiboot*,linuxboot*,pvh,kvmvapic}}.bin \
            "$to/firmware"
    initramfs "$to" >"$5"
    rm -rf "$from" "$to"
}

# Lines for a KVM host's init. The first traces every exit of a guest; the second prints how many.
start_counting_exits() {
    echo 'mount -t tracefs tracing /sys/kernel/tracing'
    echo 'echo 1 >/sys/kernel/tracing/events/kvm/kvm_exit/enable'
}

print_exits() {
    # shellcheck disable=SC2016
    printf '%s' 'awk '\''/^(entries|overrun):/ { n += $2 } END { print "# host: exits " n }'\'' '
    printf '%s' '/sys/kernel/tracing/per_cpu/*/stats'
}

# cached NAME FUNCTION [ARGUMENT...]: unless $CACHE/NAME exists, lets
# "FUNCTION DIR ARGUMENT..." fill it. An interrupted run leaves nothing that a
# later one would trust, and parallel runs take turns.
cached() {
    local dir=$CACHE/$1
    [ ! -d "$dir" ] || return 0
    mkdir -p "$CACHE"
    (
        flock 9
        [ ! -d "$dir" ] || exit 0
        say "preparing $dir"
        rm -rf "$dir.partial"
        mkdir "$dir.partial"
        "$2" "$dir.partial" "${@:3}"
        mv "$dir.partial" "$dir"
    ) 9>"$CACHE/lock"
}

#!/bin/sh
# Installs the build of a project that runs on this machine, with its bundles and patches.
# The server decides; this script describes the machine and carries out the plan.
# It is one { block }, so that a download that was cut short runs nothing.
{
set -u
base=BASE_URL_GOES_HERE
tab=$(printf '\t')
wanted='' python='' prefix='' selectors='' yes='' dry_run='' bundles_only='' folders=''

usage() {
    cat <<END
Usage: curl -fsS $base/install.sh | sh -s -- [OPTIONS] PROJECT[==VERSION]
  --yes               do not ask
  --dry-run           show the plan, and stop
  --python PATH       install into this Python; by default the first on PATH
  --prefix FOLDER     put bundles under this folder instead of /usr/local
  --bundles-only      install the build's bundles, but not the build
  --select KEY=VALUE  say what cannot be detected, as in --select gpu=a100
A private server's token goes in WHEELYARD_TOKEN.
END
}

say() { printf '%s\n' "$*"; }
has() { command -v "$1" >/dev/null 2>&1; }
changed() { printf '  %s\n    undo: %s\n' "$1" "$2" >>"$work/changes"; }
quoted() { printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"; }

fail() {
    say "install.sh: $*"
    if [ -s "${work:-/nonexistent}/changes" ]; then
        say "What has changed so far:" && cat "$work/changes"
    else
        say "Nothing was changed."
    fi
    exit 1
} >&2

# Standard input is the script itself, so answers come from the terminal.
agrees() {
    (: </dev/tty) 2>/dev/null || return 1
    printf '%s [y/N] ' "$1" >/dev/tty
    read -r answer </dev/tty
    case $answer in y* | Y*) ;; *) return 1 ;; esac
}

read_arguments() {
    while [ $# -gt 0 ]; do
        option=$1 && shift
        case $option in
        --python=* | --prefix=* | --select=*) set -- "${option%%=*}" "${option#*=}" "$@" && continue ;;
        --python | --prefix | --select) [ $# -gt 0 ] || fail "$option needs a value" ;;
        esac
        case $option in
        --python) python=$1 && shift ;;
        --prefix) prefix=$1 && shift ;;
        --select) selectors="$selectors $1" && shift ;;
        --yes | -y) yes=1 ;;
        --dry-run) dry_run=1 ;;
        --bundles-only) bundles_only=1 ;;
        --help | -h) usage && exit 0 ;;
        -*) fail "unknown option $option; see --help" ;;
        *) [ -z "$wanted" ] || fail "name one project at a time" && wanted=$option ;;
        esac
    done
    [ -n "$wanted" ] || { usage >&2 && fail "name a project"; }
    case $prefix in '' | /*) ;; *) prefix=$PWD/$prefix ;; esac
}

describe_gpus() {
    if [ "$(uname -s)" = Darwin ]; then
        system_profiler SPDisplaysDataType | grep 'Chipset Model'
    elif has nvidia-smi; then
        # Old drivers do not know compute_cap.
        nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv ||
            nvidia-smi --query-gpu=name,driver_version --format=csv
        nvidia-smi | grep NVIDIA-SMI
    elif [ -e /dev/kfd ]; then
        say accelerator=rocm
    fi
    say gpu=none # counts only if no line above names one
    if [ -r "$jetson" ]; then
        tr -d '\000' </proc/device-tree/model | grep -oE 'Jetson (AGX )?[A-Za-z0-9]+( NX| Nano)?'
        jetpack=$(dpkg-query -W -f '${Version}' nvidia-jetpack | grep -oE '^[0-9.]+')
        # Without that package, the system's release gives the major.
        say "label.jetpack=${jetpack:-$(sed -n 's/^# R32 .*/4/p; s/^# R3[45] .*/5/p; s/^# R36 .*/6/p; s/^# R38 .*/7/p' "$jetson")}"
    fi
}

describe_cuda() {
    { nvcc --version || "$cuda/bin/nvcc" --version || head -n 5 "$cuda/version.json" ||
        cat "$cuda/version.txt"; } | grep -E 'release|"cuda"|"version"|CUDA Version'
    for folder in "$cuda/include" /usr/include /usr/include/*-linux-gnu; do
        cat "$folder"/cudnn_version*.h "$folder/cudnn.h" | grep -E 'define CUDNN_M(AJ|IN)OR' && break
    done
}

describe_system() {
    case $(uname -s) in
    Darwin)
        say "platform=macos macos=$(sw_vers -productVersion)"
        flags=$(sysctl -n machdep.cpu.features machdep.cpu.leaf7_features)
        ;;
    *)
        say "platform=linux glibc=$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)"
        flags=$(grep -m 1 '^flags' /proc/cpuinfo)
        ;;
    esac
    say "arch=$(uname -m)"
    case $(say " $flags " | tr '[:upper:]\n\t' '[:lower:]  ') in
    *" avx512f "*) say simd=avx512 ;;
    *" avx2 "*) say simd=avx2 ;;
    *" avx "* | *" avx1.0 "*) say simd=avx ;;
    *" sse4"[._]"2 "*) say simd=sse4 ;;
    *" sse2 "*) say simd=sse2 ;;
    esac
}

# The Python here runs from 2.7 on, and never from the user's folder, which could shadow a module.
in_python() { (cd "$work" && "$python" -c "$@" </dev/null); }

describe_python() {
    in_python 'import sys
v = sys.version_info
flags = getattr(sys, "abiflags", "" if v[0] > 2 else "mu" if sys.maxunicode > 65535 else "m")
pypy = hasattr(sys, "pypy_version_info")
print("python=%s%d.%d.%d" % (("pp" * pypy,) + v[:3]) + (" abi=cp%d%d%s" % (v[0], v[1], flags)) * (not pypy))
try:
    import torch
    print("label.torch=" + torch.__version__.split("+")[0].split("a")[0].split(".dev")[0])
    print("label.cxx11abi=%s" % torch._C._GLIBCXX_USE_CXX11_ABI)
except Exception:
    pass'
}

# What was given with --select replaces what was detected under that key.
describe_machine() {
    cuda=${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}} jetson=${WHEELYARD_TEGRA_RELEASE:-/etc/nv_tegra_release}
    case $selectors in *" gpu="* | *" cc="*) ;; *) describe_gpus ;; esac
    describe_cuda
    { describe_system && if [ -n "$python" ]; then describe_python; fi; } | tr ' ' '\n' |
        while IFS= read -r line; do
            case $selectors in *" ${line%%=*}="*) ;; *) say "$line" ;; esac
        done
    say "$selectors"
} 2>/dev/null </dev/null

# fetch FILE PATH [CURL OPTIONS]. The token is in a file, where other users cannot see it.
fetch() {
    file=$1 path=$2 && shift 2
    status=$(curl -sSL -g -K "$work/curl" -o "$file" -w '%{http_code}' "$@" "$base$path" </dev/null) ||
        fail "cannot download from $base"
    [ "$status" = 200 ] || fail "the server answered $status: $(sed -n 's/.*"detail": "\(.*\)"}$/\1/p' "$file")"
}

# ask ROUTE FILE sends the file, shows what the answer says, and keeps that as $work/ROUTE.
ask() {
    fetch "$work/$1" "/api/v1/$1?$query" -H 'Accept: text/tab-separated-values' --data-binary "@$2"
    grep -qx end "$work/$1" || fail "the server's answer is incomplete"
    sed -n "s/^say$tab//p" "$work/$1"
}

escaped() { printf '%s' "$1" | od -An -v -tx1 | tr -d ' \n' | sed 's/../%&/g'; }
lines() { sed -n "s/^$1$tab//p" "$work/match"; }

# each KIND FUNCTION calls it with the fields of each such line. Fields are only ever data.
each() {
    lines "$1" >"$work/lines-$1"
    while IFS=$tab read -r first second third fourth <&3; do
        "$2" "$first" "$second" "$third" "$fourth"
    done 3<"$work/lines-$1"
}

# Where a folder really is, or else the nearest above it that exists.
nearest_folder() (
    until cd -P "$1" 2>/dev/null; do set -- "$(dirname "$1")"; done
    pwd
)

# Sets dest, and sudo if that folder needs it.
place() {
    dest=$1 sudo=
    [ -z "$prefix" ] || dest=$prefix${1#/usr/local}
    [ -w "$(nearest_folder "$dest")" ] || sudo=sudo
}

show_bundle() { place "$3" && say "Will install $4 into $dest${sudo:+, using sudo}"; }
show_patch() { say "Will patch $3"; }

# Other distributions that own the module. An empty __init__.py is a namespace that many share.
rivals() {
    in_python 'import glob, os, re, sys
module, project = sys.argv[1:]
owns = re.compile(re.escape(module) + r"(/__init__\.py|\.py|\.([^/,]+\.)?(so|pyd)),[^,]*,[1-9]")
for folder in filter(None, sys.path):
    for record in glob.glob(os.path.join(folder, "*.dist-info", "RECORD")):
        name = re.sub(r"[-_.]+", "-", os.path.basename(os.path.dirname(record)).split("-")[0]).lower()
        if name != project and any(owns.match(line) for line in open(record)):
            print(name)' "$module" "$project"
}

download() {
    fetch "$work/$1" "$2"
    if has sha256sum; then sum=$(sha256sum <"$work/$1"); else sum=$(shasum -a 256 <"$work/$1"); fi
    [ "${sum%% *}" = "$1" ] || fail "$2 arrived with another hash; try again"
}

# Whatever it replaces goes to a backup folder first. What is there already is left alone.
install_bundle() {
    place "$3" && backup=$dest/.wheelyard-backup-$stamp staged=$work/$1.d
    folders=$folders$dest:$dest/lib:
    { mkdir -p "$staged" && tar -xf "$work/$1" -C "$staged" --strip-components=1; } || fail "cannot unpack $4"
    (cd "$staged" && find . ! -type d) >"$work/members"
    inside=$(nearest_folder "$dest")
    while IFS= read -r member <&4; do
        from=$staged/${member#./} to=$dest/${member#./} saved=$backup/${member#./}
        # Links that are harmless within each bundle can add up to one that leads out.
        case $(nearest_folder "${to%/*}")/ in
        "${inside%/}"/*) ;;
        *) fail "$to lies behind a link that leads out of $dest; remove that link" ;;
        esac
        if [ "$(readlink "$from")" = "$(readlink "$to")" ] && { [ -L "$from" ] || cmp -s "$from" "$to"; }; then
            continue
        elif [ -e "$to" ] || [ -L "$to" ]; then
            { $sudo mkdir -p "${saved%/*}" && $sudo mv "$to" "$saved"; } || fail "cannot back up $to"
            say "Backed up $to as $saved"
            changed "replaced $to" "${sudo:+sudo }mv $(quoted "$saved") $(quoted "$to")"
        else
            changed "added $to" "${sudo:+sudo }rm $(quoted "$to")"
        fi
        { $sudo mkdir -p "${to%/*}" && $sudo cp -PR "$from" "$to"; } || fail "cannot write $to"
    done 4<"$work/members"
}

pip() {
    action=$1 && shift
    if [ "$installer" = uv ]; then
        uv pip "$action" --python "$python" "$@"
    elif [ "$action" = uninstall ]; then
        "$python" -m pip uninstall --yes "$@"
    else
        "$python" -m pip "$action" "$@"
    fi </dev/null
}

install_wheel() {
    mv "$work/$1" "$work/$3"
    for rival in $(rivals); do
        version=$(pip show "$rival" | sed -n 's/^Version: //p')
        pip uninstall "$rival" || fail "cannot remove $rival"
        changed "removed $rival" "pip install $rival==$version"
    done
    version=$(pip show "$4" 2>/dev/null | sed -n 's/^Version: //p')
    # Forced, since a twin has the same name and version.
    pip install --force-reinstall --no-deps "$work/$3" || fail "cannot install $3"
    changed "installed $3" "pip uninstall $4${version:+, then install your build of $4==$version again}"
    pin=$(lines pin) index=$(lines index)
    (
        if [ -n "$index" ]; then
            host=${index#*://} && host=${host%%/*}
            export PIP_INDEX_URL="${index%%://*}://${token:+__token__:$token@}${index#*://}"
            export UV_DEFAULT_INDEX="$PIP_INDEX_URL"
            case $index in http:*) export PIP_TRUSTED_HOST="${PIP_TRUSTED_HOST:-} $host" ;; esac
        fi
        pip install "$work/$3" ${pin:+"$pin"}
    ) || fail "cannot install the dependencies of $4"
}

# It replaces only a file that pip recorded for this project, and never writes through a hard
# link, which could lead into uv's cache.
apply_patch() {
    site=$(pip show "$project" | sed -n 's/^Location: //p')
    in_python 'import csv, glob, os, re, shutil, sys
site, project, target, patch = sys.argv[1:]
for info in glob.glob(os.path.join(site, "*.dist-info")):
    if re.sub(r"[-_.]+", "-", os.path.basename(info).split("-")[0]).lower() == project:
        if ".." not in target.split("/") and [target] in (r[:1] for r in csv.reader(open(info + "/RECORD"))):
            path = os.path.join(site, target)
            shutil.copy(patch, path + ".new")
            shutil.copymode(path, path + ".new")
            sys.exit(os.rename(path + ".new", path))
sys.exit(1)' "$site" "$project" "$3" "$work/$1" || fail "cannot patch $3: it is not in the RECORD of $project"
    changed "patched $3" "install $project again with pip"
}

say_loader_step() {
    say "One step remains, so that the loader finds the libraries:"
    say "  export $loader_path=$(quoted "$1")\${$loader_path:+:\$$loader_path}"
    [ "$loader_path" = LD_LIBRARY_PATH ] && say "  or, for all users: sudo ldconfig $(quoted "$1" | sed "s/:/' '/g")"
    return 0
}

imports() {
    (
        current=$(printenv "$loader_path")
        [ -z "$1" ] || export "$loader_path=$1${current:+:$current}"
        in_python 'import sys; __import__(sys.argv[1])' "$module"
    ) >"$work/error" 2>&1
}

# Each library that is installed, but off the loader's path, adds its folder to the step.
check_import() {
    found=
    until imports "$found"; do
        library=$(sed -n 's/.*[ /]\([^ /]*\): cannot open shared object.*/\1/p; s/.*Library not loaded: [^ ]*\/\([^ /]*\).*/\1/p' "$work/error" | tail -n 1)
        before=$found
        say "$folders$prefix/lib:/usr/local/lib:$cuda/lib64:$cuda/lib" | tr : '\n' >"$work/folders"
        ls -d /usr/local/cuda-*/lib* /Developer/NVIDIA/*/lib /opt/*/lib* >>"$work/folders" 2>/dev/null
        while IFS= read -r folder; do
            case :$found: in *":$folder:"*) continue ;; esac
            [ -n "$library" ] && [ -e "$folder/$library" ] && found=${found:+$found:}$folder && break
        done <"$work/folders"
        [ "$found" != "$before" ] || explain_failure
    done
    [ -z "$found" ] || say_loader_step "$found"
    say "Installed: 'import $module' works${found:+ after that}."
}

explain_failure() {
    tail -n 15 "$work/error"
    if [ -n "$yes" ] || agrees "Send this error to $base for a diagnosis?"; then
        tail -n 200 "$work/error" >"$work/report" && ask diagnose "$work/report"
    fi
    fail "$project is installed, but 'import $module' fails"
}

prepare() {
    work=$(mktemp -d) || fail "cannot make a temporary folder"
    trap 'rm -rf "$work"' EXIT
    trap 'fail interrupted' INT TERM
    has curl || fail "curl is missing"
    token=${WHEELYARD_TOKEN:-} stamp=$(date +%Y%m%d-%H%M%S)-$$ loader_path=LD_LIBRARY_PATH
    [ "$(uname -s)" != Darwin ] || loader_path=DYLD_LIBRARY_PATH
    say "${token:+user = __token__:$token}" >"$work/curl"
    python=$(command -v "${python:-python3}" || command -v "${python:-python}") ||
        [ -n "$bundles_only" ] || fail "that Python is not there; name one with --python"
    case $python in '' | /*) ;; *) python=$PWD/$python ;; esac
    project=${wanted%%[=<>!~]*}
    query="project=$(escaped "$project")&versions=$(escaped "${wanted#"$project"}")"
}

main() {
    read_arguments "$@"
    prepare
    describe_machine >"$work/machine"
    ask match "$work/machine"
    project=$(lines wheel | cut -f 4) module=$(lines module)
    [ -n "$project" ] || fail "no build of $wanted was chosen for this machine"
    query="project=$project"
    each bundle show_bundle
    if [ -z "$bundles_only" ]; then
        installer=pip
        "$python" -m pip --version >/dev/null 2>&1 </dev/null || installer=uv
        [ "$installer" = pip ] || has uv || fail "$python has no pip, and uv is missing too"
        for rival in $(rivals); do say "Will remove $rival, which also has the module $module"; done
        say "Will install it into $python with $installer"
        each patch show_patch
    fi
    [ -z "$dry_run" ] || exit 0
    [ -n "$yes" ] || agrees "Go ahead?" || fail "not confirmed; without a terminal, use --yes"

    each bundle download
    [ -n "$bundles_only" ] || { each wheel download && each patch download; }
    each bundle install_bundle
    if [ -n "$bundles_only" ]; then
        [ -z "$folders" ] || say_loader_step "${folders%:}"
    else
        each wheel install_wheel
        each patch apply_patch
        if [ -n "$module" ]; then check_import; else say "Installed."; fi
    fi
}

main "$@"
}

# Sourced by scripts/test and scripts/benchmark. `get_tools NAME...` installs the programs that
# are missing: from the system's packages as root, otherwise into .tools for this user.

tools=$root/.tools
export PATH=$PATH:/usr/sbin:$tools/bin
skipped=()

have() {
    case $1 in
    postgresql) command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' ;;
    chromium) "$venv/bin/python" -I -c 'from app.media.browser.chromium import find_chromium as f; assert f(None)' ;;
    7zip) command -v 7zz || command -v 7z ;;
    libarchive) "$venv/bin/python" -I -c 'import libarchive' ;;
    aria2) command -v aria2c ;;
    systemd) command -v systemd-analyze ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

from_system() {
    [[ $EUID == 0 ]] && command -v apt-get >/dev/null || return 1
    if [[ -z ${apt_updated:-} ]]; then
        apt-get update -qq || return 1
        apt_updated=1
    fi
    local package=${1/libarchive/libarchive-tools}
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${package/apache2/apache2-bin}" >/dev/null
}

# from_conda PREFIX PACKAGE
from_conda() {
    local conda verb=create
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    [[ -d $1/conda-meta ]] && verb=install
    "$conda" "$verb" -y -q -p "$1" --override-channels -c conda-forge "$2" >/dev/null
}

for_user() {
    if [[ $1 == chromium ]]; then
        "$venv/bin/playwright" install chromium
    elif command -v brew >/dev/null; then
        brew install "${1/7zip/sevenzip}"
    else
        from_conda "$tools" "$1"
    fi
}

use_own_libarchive() {
    local library
    for library in "$tools"/lib/libarchive.{so,dylib}; do
        if [[ -e $library ]]; then export LIBARCHIVE=$library; fi
    done
}

get_tools() {
    local tool
    for tool; do
        use_own_libarchive
        have "$tool" && continue
        echo "Installing $tool" >&2
        from_system "$tool" || for_user "$tool" || true
        use_own_libarchive
        have "$tool" || skipped+=("$tool")
    done
}

# get_extra PACKAGE PROGRAM prints the path of a conda-forge program that is kept off PATH.
get_extra() {
    local program=$tools-extra/bin/$2
    [[ -x $program ]] || from_conda "$tools-extra" "$1" >&2 || true
    if [[ -x $program ]]; then echo "$program"; fi
}

# get_player PACKAGE@VERSION FILE copies one script of an npm package into the current folder.
get_player() {
    local archive
    [[ -s ${2##*/} ]] && return
    echo "Fetching $1" >&2
    command -v npm >/dev/null || get_extra nodejs npm >/dev/null
    archive=$(PATH=$PATH:$tools-extra/bin npm pack --silent --ignore-scripts "$1") &&
        tar -xzOf "$archive" "package/$2" >"$archive.js" &&
        mv "$archive.js" "${2##*/}" && rm "$archive"
}

# Prints the folder that holds the video players which the page tests run.
get_players() (
    mkdir -p "$tools-players" && cd "$tools-players" &&
        get_player dashjs@5.3.0 dist/modern/umd/dash.all.min.js &&
        get_player shaka-player@5.3.8 dist/shaka-player.compiled.js &&
        get_player hls.js@1.7.5 dist/hls.min.js && pwd || true
)

# shellcheck shell=bash
# Prepares a Debian or Ubuntu machine. Sourced by ./dev, in the project's root.

# Debian 12 and Ubuntu 22.04 default to clang 14, which cannot compile libstdc++'s C++20 ranges.
# Prints the version to use instead, if any.
clang_version() {
  case $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) in
    bookworm) echo 16 ;;
    jammy) echo 15 ;;
  esac
}

need_build_tools() {
  need_packages g++ cmake ninja-build ccache libasio-dev libflatbuffers-dev flatbuffers-compiler \
    libsqlite3-dev libzstd-dev libxxhash-dev libcli11-dev libfmt-dev nlohmann-json3-dev libcsv-dev
}

need_test_tools() {
  local version clang
  version=$(clang_version)
  case $version in
    "") clang=(clang libclang-rt-dev) ;;
    15) clang=(clang-15 libclang-common-15-dev) ;;
    *) clang=("clang-$version" "libclang-rt-$version-dev") ;;
  esac
  need_build_tools
  need_packages libgtest-dev librapidcheck-dev parallel python3-venv strace util-linux iproute2 \
    procps sqlite3 xz-utils "${clang[@]}"
  if [[ -n $version ]]; then PATH=/usr/lib/llvm-$version/bin:$PATH; fi
  need_venv build/venv tools/requirements.txt
  PATH=$PWD/build/venv/bin:$PATH
}

need_bench_tools() {
  need_build_tools
  need_packages parallel python3-venv util-linux iproute2
}

# need_packages NAME...: installs those that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian or Ubuntu. Assuming that the equivalents of these are installed: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i\ * ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300
    -o Dpkg::Use-Pty=0)
  local advice="as root, run: apt-get install ${missing[*]}"
  if ((EUID != 0)); then
    can_sudo || fail "packages are missing and sudo is not available; $advice"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing ${missing[*]}"
  # One broken third-party source fails the update, but need not stop the install.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the lists already here"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    fail "could not install packages; $advice"
}

# Asks for a password only where there is a terminal to type it on.
can_sudo() {
  command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

# need_venv FOLDER REQUIREMENTS: makes the environment, or remakes it if it is out of date.
need_venv() {
  local folder=$1 requirements=$2 wanted
  # An environment holds absolute paths, so it does not survive a move or another Python.
  wanted=$(pwd && python3 --version && cat "$requirements")
  if [[ -f $folder/installed && $(<"$folder/installed") == "$wanted" ]]; then return; fi
  say "Installing $requirements into $folder"
  python3 -m venv --clear "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
  echo "$wanted" >"$folder/installed"
}

# Prints how many compilers fit at once: one per core, and 1.5 GiB for each.
parallel_jobs() {
  local bytes limit fit cores
  bytes=$(($(sed -n 's/^MemAvailable: *\([0-9]*\) kB/\1/p' /proc/meminfo) * 1024))
  # In a container, /proc/meminfo describes the host.
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)); then bytes=$limit; fi
  fit=$((bytes / (1536 << 20)))
  cores=$(env -u OMP_NUM_THREADS nproc)
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

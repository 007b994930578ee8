# shellcheck shell=bash disable=SC2154
# Sourced after setup.sh: unpacks what the tests take from Debian's packages without installing it.

piglit=$cache/piglit

# Prints the tar archive of a Debian package's files, downloading the package once.
package_files() (
   mkdir -p "$cache/packages" && cd "$cache/packages" || exit
   if ! compgen -G "${1%/*}_*.deb" >/dev/null; then
      private_apt >&2
      apt-get "${apt_options[@]}" -o "Dir::Cache=$cache/apt/cache" download "$1" >&2
   fi
   dpkg-deb --fsys-tarfile "${1%/*}"_*.deb
)

# need_piglit most|all: shader_runner and its tests. Those on vertex inputs take 1.8 GB, and need `all`.
need_piglit() {
   local leave_out=('--exclude=*/vs_in/*')
   [ "$1" != all ] || leave_out=()
   need_packages piglit
   if [ -n "$debian" ] && [ ! -e "$piglit/complete-all" ] && [ ! -e "$piglit/complete-$1" ]; then
      mkdir -p "$piglit"
      package_files piglit | tar -x -C "$piglit" --strip-components=5 --wildcards "${leave_out[@]}" \
         '*.shader_test' '*/bin/shader_runner*' '*/lib/libpiglitutil*'
      touch "$piglit/complete-$1"
   fi
}

# Debian 12's lavapipe lacks robustness2 and descriptor indexing. Installing the backport would
# replace the machine's own drivers, so it is unpacked, and found through XDG_DATA_DIRS.
need_lavapipe() {
   local folder=$cache/lavapipe
   need_packages lavapipe
   [ "$debian" = bookworm ] || return 0
   if [ ! -e "$folder/vulkan/icd.d/lvp_icd.json" ]; then
      mkdir -p "$folder/vulkan/icd.d"
      package_files mesa-vulkan-drivers/bookworm-backports |
         tar -x -C "$folder" --strip-components=4 --wildcards '*/libvulkan_lvp.so'
      echo '{"file_format_version": "1.0.0", "ICD": {"api_version": "1.3.0",' \
         '"library_path": "../../libvulkan_lvp.so"}}' >"$folder/vulkan/icd.d/lvp_icd.json"
   fi
   export XDG_DATA_DIRS=$folder:${XDG_DATA_DIRS:-/usr/local/share:/usr/share}
}

need_test_tools() {
   need_packages test
   need_lavapipe
   need_piglit most
}

# Arguments go to pytest.
run_tests() (
   cd "$root" && PATH=$build_path python3 -m pytest -n "$(nproc)" "$@"
)

#pragma once

#include <array>
#include <string_view>

namespace posse::formats::shell {

/// As a count of operands: the wrapper runs none of them as a program.
inline constexpr int kAll = 1 << 30;

/// A program that runs the command in its arguments. Any other program may do so too, so `sh -c`
/// is looked for everywhere; this table is needed to tell `timeout 5 ssh` from `man ssh`.
struct Wrapper {
  std::string_view names;
  std::string_view valued;  ///< Letters of the options that take a value; "*" if any may.
  int operands = 0;         ///< Before the command.
  std::string_view code;    ///< Options whose value goes to a shell.
  std::string_view joins;   ///< Options that send the whole command to a shell.
  std::string_view clears;  ///< Options that drop the environment; "*" if it always is.
};

inline constexpr std::array<Wrapper, 16> kWrappers{{
    {"env", "uC", 0, "-S --split-string", "", "- -i --ignore-environment"},
    {"exec", "a", 0, "", "", "-c"},
    {"nohup setsid busybox command", ""},
    {"nice ionice stdbuf time", "ncpioef"},
    {"timeout", "sk", 1},
    {"taskset chrt chroot", "", 1},
    {"xargs", "aEdILnPs"},
    {"flock", "wE", 1, "-c --command"},
    {"sudo doas", "ugCDhpRrTtU", 0, "", "-s -i --shell --login", "*"},
    {"su runuser", "*", kAll, "-c --command --session-command", "", "*"},
    {"script", "*", kAll, "-c --command"},
    {"sbatch", "*", 0, "--wrap"},
    {"nix-shell", "*", kAll, "--run --command"},
    {"srun mpirun mpiexec numactl strace sshpass", "*"},
    {"docker podman kubectl", "*", 2, "", "", "*"},
    {"apptainer singularity", "BH", 2, "", "", "-e -C --cleanenv --containall"},
}};

}  // namespace posse::formats::shell

#include "cli/help_examples.h"

#include "util/format.h"

namespace gpuvet {
namespace {

struct Example {
  std::string_view command;
  std::string_view purpose;
  std::string_view line;
};

constexpr Example help_examples[] = {
    {"gpuvet", "Can the active environment use this machine's GPU?", "gpuvet check"},
    {"gpuvet", "What does this error mean?", "python train.py 2>&1 | gpuvet explain"},
    {"gpuvet", "Which PyTorch should I install here?", "gpuvet advise torch"},
    {"check", "Can the active environment use this machine's GPU?", "gpuvet check"},
    {"check", "Would .venv work on an A100 with driver 535?", "gpuvet check .venv --gpu a100 --driver 535"},
    {"explain", "Why did this job fail on this machine?", "python train.py 2>&1 | gpuvet explain --here"},
    {"explain", "Write a reply to a bug report", "gpuvet explain report.txt --format markdown"},
    {"why", "Which cuDNN does .venv load?", "gpuvet why cudnn .venv"},
    {"inspect", "Which release of cuDNN is this file?", "gpuvet inspect /usr/local/cuda/lib64/libcudnn.so.9"},
    {"probe", "Do the libraries of .venv give right numbers on this GPU?", "gpuvet probe .venv --quick"},
    {"fix", "Show the plan, and change nothing", "gpuvet fix .venv"},
    {"fix", "Carry it out; --undo takes it back", "gpuvet fix .venv --apply"},
    {"run", "The command to start goes after the two dashes", "gpuvet run -- python train.py --epochs 3"},
    {"advise", "Which PyTorch works on a V100 with driver 580?", "gpuvet advise torch --gpu v100 --driver 580"},
    {"advise", "Which builds suit these requirements on this machine?", "gpuvet advise -r requirements.txt"},
    {"fit", "Does this downloaded model fit a card with 24 GiB?",
     "gpuvet fit Qwen/Qwen3-8B --context 32768 --gpu \"RTX 4090\" --gpu-memory 24GiB"},
    {"audit", "Fail unless the wheel runs on a T4 with driver 535",
     "gpuvet audit dist/mine-1.0-*.whl --require-gpu t4 --require-driver 535"},
    {"bundle", "Make the wheel depend on NVIDIA's wheels, and find them", "gpuvet bundle dist/mine-1.0-*.whl"},
    {"snapshot", "Save the environment and the machine for a bug report", "gpuvet snapshot .venv > stack.json"},
    {"diff", "Is the machine or the environment at fault?", "gpuvet diff works.json fails.json"},
    {"matrix", "Which environments work on which of Slurm's nodes?", "gpuvet matrix envs/* --slurm"},
    {"matrix", "What would driver 580 change?", "gpuvet matrix envs/* --machine snapshots/ --driver 580"},
    {"mcp", "Give this to your assistant as the command of an MCP server", "gpuvet mcp"},
    {"help", "What does error[driver-too-old] mean?", "gpuvet help driver-too-old"},
};

}  // namespace

std::string examples_of(std::string_view command) {
  std::string lines;
  for (const Example& each : help_examples) {
    if (each.command == command) lines += formatted("# {}\n{}\n", each.purpose, each.line);
  }
  return lines;
}

}  // namespace gpuvet

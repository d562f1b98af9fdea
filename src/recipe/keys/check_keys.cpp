// The keys of checks, of their container and of the known-bad list.

#include <algorithm>
#include <array>

#include "recipe/keys/keys.hpp"
#include "smoke/metrics.hpp"

namespace graft::keys {
namespace {

using enum KeyForm;

constexpr Key kCheckSecrets =
    Key("secrets", Texts,
        "Names of the host's variables to pass on, whose values are masked in the output.");
constexpr Key kMounts =
    Key("mounts", Maps, kMount, "Files and directories to put into the container.");

constexpr std::array kContainerKeys{
    Key("options", Text,
        "Flags of `docker run`, such as `--ipc=host`, for every check and for `repro`."),
    Key("env", Env, "Environment variables for every check."),
    Key("shell", Texts,
        "The list of arguments that runs shell text; the default is `[/bin/sh, -ec]`."),
    kCheckSecrets,
    kMounts,
};

constexpr std::array kMountKeys{
    Key("from", Text,
        "A path on the host or in an input's tree, or `shipped://NAME`, of which the check gets a copy."),
    Key("host", Words,
        "In place of `from`, the host's own files; of several paths, the first that exists counts."),
    Key("to", Text, "The path in the container."),
    Key("optional", Flag, "`true` leaves the mount out if its source does not exist."),
    Key("read-only", Flag, "`true` keeps the check from changing the files."),
};

constexpr std::array kCheckKeys{
    Key("name", Text, "The check's unique name, of 80 bytes at most."),
    Key("run", Command,
        "The test, as shell text or as a list of arguments; the image's entrypoint is not used."),
    Key("env", Env, "Environment variables, on top of the image's and the container's."),
    Key("workdir", Text, "The check's directory, which may be relative to the image's."),
    Key("timeout", Text, "A time limit for `run`, such as `45s` or `1h30m`."),
    Key("gate", Flag, "`false` records a failure without holding the tags back."),
    Key("gpu", Flag, "`true` gives the check the machine's GPUs."),
    Key("gpus", Number, "How many GPUs the check needs, if not all of them."),
    Key("smoke", Map, kSmoke, "In place of `run`, the built-in GPU smoke benchmark."),
    Key("audit", Map, kAudit,
        "In place of `run`, an audit of what the build added, which needs no GPU."),
    Key("if", Text, "Leaves the check out if the value is empty, `false`, `0`, `no` or `off`."),
    Key("matrix", RowsOrMap, kMatrix,
        "Runs the check once for each row, whose fields are `${{ matrix.FIELD }}`."),
    kMounts,
    kCheckSecrets,
    Key("setup", CommandsOrMaps, kCommand,
        "Commands that run before `run`, in the same container."),
    Key("teardown", CommandsOrMaps, kCommand, "Commands that run after `run`, even if it failed."),
    Key("metrics", Maps, kMetric,
        "Numbers that are read from the output or from files, and their bounds."),
    Key("junit", Texts, "Paths or globs of the JUnit XML files that the check writes."),
    Key("keep", Texts, "Globs for files and directories to copy into the results."),
    Key("profile", Map, kProfile, "What `rerun --profile` adds to the check."),
};

constexpr std::array kCommandKeys{
    Key("run", Command, "The command, as shell text or as a list of arguments."),
    Key("env", Env, "Environment variables for this command alone."),
    Key("timeout", Text, "A time limit, such as `45s` or `1h30m`."),
    Key("if", Text, "Leaves the command out if the value is empty, `false`, `0`, `no` or `off`."),
};

constexpr std::array kProfileKeys{
    Key("env", Env, "Environment variables that turn the profiler on."),
    Key("keep", Texts, "Globs for the traces to copy into the results."),
};

constexpr std::array kMetricKeys{
    Key("name", Text, "The metric's name, which is unique in its check."),
    Key("file", Text, "A glob for the one file that holds the number."),
    Key("at", Text, "A JSON Pointer into `file`, such as `/results/score`."),
    Key("pattern", Text,
        "In place of `at`, an RE2 expression for a line of the output or of `file`; its last match counts."),
    Key("min", Number, "The least value that passes."),
    Key("max", Number, "The greatest value that passes."),
    Key("unit", Text, "The unit, such as `tok/s`."),
    Key("scale", Number, "A factor that is applied before the bounds."),
    Key("better", "higher lower", "Which way is better, if the unit and the bounds do not tell."),
    Key("tolerance", Text,
        "The share, such as `5%`, by which the metric may get worse before it is a regression."),
    Key("floor", Number, "The amount below which a change is never a regression."),
    Key("if", Text, "Leaves the metric out if the value is empty, `false`, `0`, `no` or `off`."),
};

constexpr std::array kSmokeKeys{
    Key("floors", NamedMaps, kFloors,
        "For each GPU architecture, the least that each metric may be."),
    Key("siblings", Number,
        "The share of the other GPUs' median that each GPU must reach; the default is 0.7."),
    Key("runtime", Text, "The directory in the image that has the HIP runtime or NVRTC."),
    Key("hang-after", Text, "The time after which a GPU counts as hung; the default is `2m`."),
    Key("free-memory", Number, "The share of its memory that each GPU must have free."),
    Key("memory-wait", Text, "How long to wait for `free-memory`; the default is `1m`."),
    Key("skip", Texts, "The libraries not to try: `rocblas`, `hipblaslt`."),
};

constexpr std::array kFloorsKeys{
    Key("bandwidth", Number, "The least memory bandwidth, in GB/s."),
    Key("matmul", Number, "The least rate of a plain fp32 matrix product, in TFLOP/s."),
    Key("reduction", Number, "The least rate of summing a buffer, in GB/s."),
    Key("to_device", Number, "The least rate of copying to the GPU, in GB/s."),
    Key("to_host", Number, "The least rate of copying from the GPU, in GB/s."),
    Key("launches", Number, "The least number of kernel launches in a millisecond."),
    Key("rocblas", Number, "The least rate of rocBLAS's fp32 matrix product, in TFLOP/s."),
    Key("hipblaslt", Number, "The least rate of hipBLASLt's fp16 matrix product, in TFLOP/s."),
    Key("to_peer", Number, "The least rate of copying to another GPU, in GB/s."),
};

constexpr std::array kAuditKeys{
    Key("archs", Words, "The AMD GPU architectures that the image must work on, such as `gfx942`."),
    Key("allow", Texts, "Globs for paths in the image whose findings are passed over."),
    Key("source", Text, "A shell script in the image whose variables count as set."),
};

constexpr std::array kMatrixKeys{
    Key("from", TextOrRows,
        "A list of rows, or a JSON or YAML file of one, or one of ATOM's catalogues."),
    Key("id", Texts, "The fields that name a row's run of the check."),
    Key("where", Filters,
        "Keeps the rows that fit any of these maps, in which every field must match one of its globs."),
    Key("defaults", TextMap, "Values for the fields that a row lacks."),
    Key("override", Maps, kOverride, "Changes to rows, which are applied in order."),
    Key("scenarios", Maps, kScenario, "Scenarios for a benchmark catalogue, in place of its own."),
};

constexpr std::array kOverrideKeys{
    Key("where", Filters, "The rows to change; the default is all of them."),
    Key("set", TextMap, "Fields to replace."),
    Key("append", TextMap,
        "Text to add to fields, after a space, or after a new line for `env` and `env_vars`."),
};

constexpr std::array kScenarioKeys{
    Key("isl", Number, "The input length, in tokens."),
    Key("osl", Number, "The output length, in tokens."),
    Key("concurrency", Words, "The numbers of concurrent requests, each of which gives a row."),
    Key("random_range_ratio", Number, "How far the lengths of the random prompts may vary."),
};

constexpr std::array kKnownBadKeys{
    Key("check", Text, "The name of the check that is known to fail."),
    Key("arch", Words, "The GPU architectures on which it fails; the default is all of them."),
    Key("where", Filter,
        "The matrix rows for which it fails, by globs for their fields; the default is all of them."),
    Key("case", Text, "The JUnit test case that fails, if it is not the whole check."),
    Key("reason", Text, "Why the failure is accepted."),
    Key("link", Text, "The URL of a bug report."),
    Key("until", Text, "The last day on which the entry counts, as `YYYY-MM-DD`."),
};

constexpr std::array kKnownBadFileKeys{
    Key("from", Text, "A YAML file that holds the entries, on the host or in an input's tree."),
};

static_assert(std::ranges::equal(kFloorsKeys, smoke::kMetrics, {}, &Key::name,
                                 &smoke::MetricInfo::name),
              "each metric of the benchmark may have a floor");

}  // namespace

constexpr KeySet kContainer{.title = "container", .keys = kContainerKeys};
constexpr KeySet kMount{.title = "mount", .keys = kMountKeys, .required = "to"};
constexpr KeySet kCheck{.title = "check", .keys = kCheckKeys, .required = "name"};
constexpr KeySet kCommand{
    .title = "setup or teardown command", .keys = kCommandKeys, .required = "run"};
constexpr KeySet kProfile{.title = "profile", .keys = kProfileKeys};
constexpr KeySet kMetric{.title = "metric", .keys = kMetricKeys, .required = "name"};
constexpr KeySet kSmoke{.title = "smoke", .keys = kSmokeKeys};
constexpr KeySet kFloors{.title = "floors", .keys = kFloorsKeys};
constexpr KeySet kAudit{.title = "audit", .keys = kAuditKeys};
constexpr KeySet kMatrix{.title = "matrix", .keys = kMatrixKeys, .required = "from"};
constexpr KeySet kOverride{.title = "override", .keys = kOverrideKeys};
constexpr KeySet kScenario{
    .title = "scenario", .keys = kScenarioKeys, .required = "isl osl concurrency"};
constexpr KeySet kKnownBad{
    .title = "known-bad entry", .keys = kKnownBadKeys, .required = "check reason until"};
constexpr KeySet kKnownBadFile{
    .title = "known-bad file", .keys = kKnownBadFileKeys, .required = "from"};

}  // namespace graft::keys

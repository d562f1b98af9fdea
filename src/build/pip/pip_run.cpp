#include "build/pip/pip_run.hpp"

#include "build/pip/pip_failure.hpp"
#include "runtime/idle_container.hpp"
#include "runtime/secrets.hpp"
#include "support/os/process.hpp"

namespace graft {
namespace {

/// pip deletes what it downloads, and has no option not to. Keeping it spares a second download.
constexpr const char* kPipProgram =
    "import runpy, shutil; shutil.rmtree = lambda *_, **__: None; runpy.run_module('pip', run_name='__main__')";

std::string inside_pip(std::string_view name) {
    return fmt::format("{}/{}", kPipDirectory, name);
}

void write_lines(const PipQuestion& question, const fs::path& directory) {
    // The byte order mark keeps pip from going by the locale.
    std::string requirements = "\xEF\xBB\xBF";
    std::string constraints = requirements;
    for (const RequirementLine& line : question.lines) {
        (line.is_constraint ? constraints : requirements) +=
            question.logins->expand(line.text) + "\n";
    }
    write_file(directory / kPipRequirements, requirements);
    write_file(directory / kPipConstraints, constraints);
}

/// The host's indexes go into the file that pip reads first, so that the image's own override them.
void write_host_indexes(const fs::path& directory) {
    std::string config = "[global]\n";
    for (const std::string_view name :
         {kHostIndexVariables[0], kHostIndexVariables[1], "PIP_TRUSTED_HOST"}) {
        if (const auto urls = environment_variable(std::string(name).c_str())) {
            config +=
                fmt::format("{} = {}\n", replace_all(to_lower(cut(name, "_").after), "_", "-"),
                            join(split_fields(*urls), " "));
        }
    }
    make_directories(directory / "pip");
    write_file(directory / "pip/pip.conf", config);
}

/// pip takes the way to an index that graft will take to its wheels.
EnvList host_proxies() {
    EnvList proxies;
    for (const std::string name : {"http_proxy", "https_proxy", "all_proxy", "no_proxy"}) {
        const std::string value =
            environment_variable(name.c_str())
                .value_or(environment_variable(to_upper(name).c_str()).value_or(""));
        if (name == "no_proxy" && !proxies.empty()) {
            proxies.emplace_back(name, value == "*" ? value : value + ",localhost,127.0.0.0/8,::1");
        } else if (!value.empty()) {
            proxies.emplace_back(name, value);
        }
    }
    return proxies;
}

EnvList variables_for_pip(const PipQuestion& question) {
    const std::string config_directories =
        find_variable(question.image.env, "XDG_CONFIG_DIRS").value_or("/etc/xdg");
    EnvList env =
        overlay_env(host_proxies(),
                    {{"TMPDIR", inside_pip("tmp")},
                     {"XDG_CONFIG_DIRS", fmt::format("{}:{}", kPipDirectory, config_directories)},
                     {"PIP_BREAK_SYSTEM_PACKAGES", "1"}});
    // An image's settings may say where pip looks, and not what it takes to be installed.
    for (const char* name :
         {"NO_DEPS", "NO_DEPENDENCIES", "UPGRADE", "FORCE_REINSTALL", "IGNORE_INSTALLED", "USER",
          "REQUIRE_VIRTUALENV", "REQUIRE_VENV", "QUIET"}) {
        env.emplace_back(fmt::format("PIP_{}", name), "0");
    }
    // These are variables, since any user of the host can read a command line.
    const Requirements& wanted = *question.wanted;
    if (!wanted.index.empty()) {
        env.insert(env.end(), {{"PIP_INDEX_URL", question.logins->expand(wanted.index)},
                               {"PIP_NO_INDEX", "0"}});
    }
    if (!wanted.extra_indexes.empty()) {
        env.emplace_back("PIP_EXTRA_INDEX_URL",
                         question.logins->expand(join(wanted.extra_indexes, " ")));
    }
    return env;
}

Strings pip_command(const PipQuestion& question) {
    Strings command{question.interpreter.str(),
                    "-B",
                    "-c",
                    kPipProgram,
                    "install",
                    "--dry-run",
                    "--only-binary=:all:",
                    "--no-input",
                    "--no-cache-dir",
                    "--no-color",
                    "--disable-pip-version-check",
                    "--progress-bar=off",
                    "--retries=3",
                    "--report=" + inside_pip("report.json"),
                    "--log=" + inside_pip("log"),
                    "--requirement=" + inside_pip(kPipRequirements),
                    "--constraint=" + inside_pip(kPipConstraints)};
    // pip would pass over an http index, although the step asks for it.
    for (const std::string& index :
         concatenated(Strings{question.wanted->index}, question.wanted->extra_indexes)) {
        if (const std::string url = question.logins->expand(index); url.starts_with("http:")) {
            command.push_back(
                fmt::format("--trusted-host={}",
                            cut(cut(Url::parse(url).redacted(), "://").after, "/").before));
        }
    }
    return command;
}

/// The image's programs wrote the directory, so no link in it is followed.
std::string read_pip_file(const fs::path& path) {
    return fs::is_regular_file(fs::symlink_status(path)) ? read_file(path) : "";
}

}  // namespace

PipRun::PipRun(const PipQuestion& question, const CommandOptions& options, Workspace& workspace)
    : directory_(TempPath::directory(workspace.store().scratch())) {
    const fs::path shared = directory_.path() / "shared";
    make_directories(shared / "tmp");
    write_lines(question, shared);
    write_host_indexes(shared);
    warn_of_unset_secrets(question.wanted->secrets, workspace.reporter());

    ContainerRequest request{.options = options.container,
                             .default_network = plan_network(options.network, NetworkAccess::Host)};
    request.options.volumes.push_back({.host = shared, .target = ImagePath::parse(kPipDirectory)});
    for (const auto& [path, text] : question.stand_ins) {
        const fs::path file = directory_.path() / Digest::of(path.str()).hex();
        write_file(file, text);
        request.options.volumes.push_back({.host = file, .target = path});
    }
    const Sandbox& sandbox = options.require_sandbox();
    std::string output;
    CallbackSink sink([&](std::string_view bytes) { output += bytes; });
    const auto activity = workspace.reporter().begin("pip is choosing wheels", 0);
    const ProcessExit exit =
        IdleContainer(
            mount_image(question.layers, {.directory = directory_.path(), .is_throw_away = true},
                        {}, sandbox, workspace),
            {.env = question.image.env, .user = "0:0", .workdir = "/dev"}, request, sandbox,
            workspace)
            .run(pip_command(question), variables_for_pip(question),
                 {.output = {.sink = &sink}, .errors = {.sink = &sink}});

    require_indexes_read(read_pip_file(shared / "log"), *question.logins);
    const Secrets& masks = question.logins->masks();
    if (exit.status != 0) {
        throw pip_failure(masks.mask(without_secrets_in(output)), question.lines);
    }
    for (const std::string& warning : warnings_of_pip(masks.mask(without_secrets_in(output)))) {
        workspace.reporter().warn("pip: {}", warning);
    }
    chosen_ = parse_pip_report(read_pip_file(shared / "report.json"));
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(shared)) {
        if (fs::is_regular_file(entry.symlink_status())) {
            downloads_.emplace(entry.path().filename(), entry.path());
        }
    }
}

std::optional<fs::path> PipRun::download_of(const ChosenWheel& wheel) const {
    const std::string name = wheel.url.file_name();
    return downloads_.count(name) == 1 ? std::optional(downloads_.find(name)->second)
                                       : std::nullopt;
}

}  // namespace graft

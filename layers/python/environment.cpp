#include "layers/python/environment.hpp"

#include <fmt/core.h>

#include <map>

#include "layers/files/debian_packages.hpp"
#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

constexpr const char* kNameItHint =
    "name the real interpreter in the step, as in 'python: /opt/venv/bin/python'";

using VenvConfig = std::map<std::string, std::string>;

/// "python3.11" or "python3.13t": the name of both the program and its library directory.
struct Series {
    std::uint64_t minor = 0;
    bool free_threaded = false;

    static std::optional<Series> parse(std::string_view name) {
        const auto number = consume_prefix(name, "python3.") ? consume_number(name) : std::nullopt;
        if (!number || !(name.empty() || name == "t" || name == "m")) {
            return std::nullopt;
        }
        return Series{.minor = *number, .free_threaded = name == "t"};
    }

    [[nodiscard]] std::string name() const {
        return fmt::format("python3.{}{}", minor, free_threaded ? "t" : "");
    }
};

ImagePath find_interpreter(const MergedView& files, const PythonQuery& query) {
    const bool is_path = contains(query.interpreter, '/');
    const Strings names =
        query.interpreter.empty() ? Strings{"python", "python3"} : std::vector{query.interpreter};
    for (const std::string_view directory : split(query.search_path, ':')) {
        for (const std::string& name : names) {
            ImagePath path =
                is_path ? ImagePath::parse(name) : ImagePath().navigate(directory) / name;
            const auto entry = files.stat(path);
            if (entry && entry->type == EntryType::File &&
                !files.resolve(path).name().starts_with("python2")) {
                return path;
            }
        }
    }
    throw Error(ErrorKind::BadInput,
                is_path ? fmt::format("the image has no Python 3 at {}", query.interpreter)
                        : fmt::format("the image has no {} on its PATH ({})", join(names, " or "),
                                      query.search_path),
                kNameItHint);
}

/// As in CPython, `prefix` comes from the interpreter's path with no link followed.
std::optional<VenvConfig> read_venv_config(const MergedView& files, const ImagePath& prefix) {
    const auto text = files.read(prefix / "pyvenv.cfg");
    if (!text) {
        return std::nullopt;
    }
    VenvConfig config;
    for (const std::string_view line : split_lines(*text)) {
        const Cut setting = cut(line, "=");
        config[to_lower(trim(setting.before))] = trim(setting.after);
    }
    return config;
}

Series find_series(const MergedView& files, const ImagePath& interpreter, const ImagePath& prefix) {
    if (const auto series = Series::parse(files.resolve(interpreter).name())) {
        return *series;
    }
    // The interpreter is a copy under a plain name. conda's link python3.1 must not count.
    std::vector<Series> found;
    for (const std::string& name : files.list(prefix / "lib")) {
        const auto series = Series::parse(name);
        if (series && files.is_real_directory(prefix / "lib" / name) &&
            !contains(found, series->minor, &Series::minor)) {
            found.push_back(*series);
        }
    }
    if (found.size() != 1) {
        throw Error::bad_input("cannot tell which CPython {} is; it may be a wrapper script",
                               interpreter.str())
            .with_hint(kNameItHint);
    }
    return found.front();
}

/// conda calls its free-threaded interpreter python3.N too, and only its library tells. Beside that
/// library there may be a python3.N directory that holds packages and no standard library.
bool has_free_threaded_library(const MergedView& files, const ImagePath& prefix,
                               std::uint64_t minor) {
    const auto evidence = [&](bool free_threaded) {
        const std::string name = Series{.minor = minor, .free_threaded = free_threaded}.name();
        int found = 0;
        for (const ImagePath& library : {prefix / "lib" / name, prefix / "lib64" / name}) {
            if (files.is_real_directory(library)) {
                found = std::max(found, files.exists(library / "os.py") ? 2 : 1);
            }
        }
        return found;
    };
    return evidence(true) > evidence(false);
}

std::optional<std::uint64_t> find_patch(const MergedView& files, const ImagePath& base,
                                        const Series& series, VenvConfig venv) {
    const std::string header =
        files.read(base / "include" / series.name() / "patchlevel.h").value_or("");
    const std::string packaged =
        base.str() == "/usr" ? debian_package_version(files, series.name() + "-minimal") : "";
    for (const std::string& text : {header, packaged, venv["version"], venv["version_info"]}) {
        std::string_view rest = cut(text, fmt::format("3.{}.", series.minor)).after;
        if (const auto patch = consume_number(rest)) {
            return patch;
        }
    }
    return std::nullopt;
}

struct Layout {
    Scheme scheme;
    std::vector<ImagePath> system_sites;
};

Scheme scheme_in(const ImagePath& prefix, const std::string& site, const ImagePath& headers) {
    return {.prefix = prefix,
            .purelib = prefix / "lib" / site,
            .platlib = prefix / "lib" / site,
            .scripts = prefix / "bin",
            .headers = headers};
}

/// Distributions keep /usr for their own packages, and send pip to /usr/local, except for headers.
Layout base_layout(const MergedView& files, const ImagePath& prefix, const std::string& series) {
    const ImagePath local = prefix / "local";
    const std::string site = series + "/site-packages";
    const ImagePath headers = prefix / "include" / series;
    const bool is_system = prefix.str() == "/usr";
    if (is_system && (files.exists(prefix / "lib/python3") ||
                      files.exists(prefix.navigate("/etc/debian_version")))) {
        return {.scheme = scheme_in(local, series + "/dist-packages", headers),
                .system_sites = {prefix / "lib/python3/dist-packages"}};
    }
    if (is_system && files.exists(prefix.navigate("/etc/redhat-release"))) {
        Scheme scheme = scheme_in(local, site, headers);
        scheme.platlib = local / "lib64" / site;
        return {.scheme = scheme, .system_sites = {prefix / "lib64" / site, prefix / "lib" / site}};
    }
    return {.scheme = scheme_in(prefix, site, headers)};
}

Layout venv_layout(const ImagePath& prefix, const std::string& series, VenvConfig config,
                   const Layout& base) {
    Layout layout{
        .scheme = scheme_in(prefix, series + "/site-packages", prefix / "include/site" / series)};
    if (to_lower(config["include-system-site-packages"]) == "true") {
        layout.system_sites = base.scheme.site_directories();
        append(layout.system_sites, base.system_sites);
    }
    return layout;
}

std::string machine_of(const std::string& architecture) {
    if (architecture == "amd64") {
        return "x86_64";
    }
    return architecture == "arm64" ? "aarch64" : architecture;
}

}  // namespace

std::vector<ImagePath> Scheme::site_directories() const {
    return purelib == platlib ? std::vector{purelib} : std::vector{purelib, platlib};
}

std::string PythonEnvironment::version() const {
    return patch ? fmt::format("3.{}.{}", minor, *patch) : fmt::format("3.{}", minor);
}

std::string PythonEnvironment::series() const {
    return Series{.minor = minor, .free_threaded = free_threaded}.name();
}

PythonEnvironment find_python(const MergedView& files, const PythonQuery& query) {
    const ImagePath interpreter = find_interpreter(files, query);
    const ImagePath own_prefix = interpreter.parent().parent();
    const auto venv = read_venv_config(files, own_prefix);
    const ImagePath base = venv && venv->contains("home")
                               ? files.resolve(ImagePath().navigate(venv->at("home"))).parent()
                               : files.resolve(interpreter).parent().parent();
    Series series = find_series(files, interpreter, venv ? own_prefix : base);
    if (query.goes_by_library &&
        (has_free_threaded_library(files, base, series.minor) ||
         (venv && has_free_threaded_library(files, own_prefix, series.minor)))) {
        series.free_threaded = true;
    }

    Layout layout = base_layout(files, base, series.name());
    if (venv) {
        layout = venv_layout(own_prefix, series.name(), *venv, layout);
    }
    std::vector<ImagePath> user_sites;
    if (!venv || !layout.system_sites.empty()) {
        user_sites.push_back(ImagePath().navigate(query.home) / ".local/lib" / series.name() /
                             "site-packages");
    }
    return {.interpreter = interpreter,
            .minor = series.minor,
            .patch = find_patch(files, base, series, venv.value_or(VenvConfig{})),
            .free_threaded = series.free_threaded,
            .is_venv = venv.has_value(),
            .machine = machine_of(query.architecture),
            .scheme = std::move(layout.scheme),
            .system_sites = std::move(layout.system_sites),
            .user_sites = std::move(user_sites)};
}

}  // namespace graft

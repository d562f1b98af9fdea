#include "build/python_changes.hpp"

#include "layers/files/accounts.hpp"
#include "support/error.hpp"

namespace graft {
namespace {

Error hidden_wheel(const ProvidedModules& wheel, const HiddenModule& module, std::string_view when,
                   std::string hint) {
    return Error::bad_input("the wheel of {} is hidden: {}'import {}' finds {} first",
                            wheel.project, when, module.name, module.hidden_by.str())
        .with_hint(std::move(hint));
}

}  // namespace

void PythonChanges::require_wheels_found(const MergedView& after, const RunSettings& image) const {
    PythonStart start = python_start_in(after, image);
    std::map<ImagePath, std::vector<ImagePath>> paths;
    for (const auto& [interpreter, python] : pythons_) {
        paths[interpreter] = module_search_path(python, start, after);
    }
    for (const ProvidedModules& wheel : wheels_) {
        std::vector<ImagePath> path = paths[wheel.python.interpreter];
        if (const auto hidden = find_hidden_module(wheel, path, after)) {
            throw hidden_wheel(
                wheel, *hidden, "",
                "clear that copy with a 'remove' step, or take its directory off PYTHONPATH with a 'config' step");
        }
        // `python -c` and `python -m` look in the working directory first.
        path.insert(path.begin(), start.workdir);
        if (const auto hidden = find_hidden_module(wheel, path, after);
            hidden && start.variables["PYTHONSAFEPATH"].empty()) {
            throw hidden_wheel(
                wheel, *hidden, "in the image's working directory, ",
                "clear that copy with a 'remove' step, or give 'config' another 'workdir' or PYTHONSAFEPATH=1");
        }
    }
}

PythonStart python_start_in(const MergedView& files, const RunSettings& image) {
    PythonStart start{.workdir = ImagePath().navigate(image.workdir)};
    for (const auto& [name, value] : image.env) {
        start.variables[name] = value;
    }
    start.home = start.variables.try_emplace("HOME", home_in(files, image)).first->second;
    return start;
}

std::string home_in(const MergedView& files, const RunSettings& image) {
    try {
        return resolve_account(AccountFiles::in(files), image.user).home;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::BadInput) {
            throw;
        }
        return {};
    }
}

}  // namespace graft

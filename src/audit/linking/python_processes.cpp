#include "audit/linking/python_processes.hpp"

#include "audit/library_names.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Gives "3.12" for "a.cpython-312-x86_64-linux-gnu.so", or else "".
std::string python_version_in_tag(std::string_view name) {
    static const Pattern tag(R"(\.cpython-3(\d+t?))");
    const auto minor = tag.last_match(name);
    return minor ? "3." + *minor : "";
}

std::size_t common_start_of(const ImagePath& one, const ImagePath& other) {
    return static_cast<std::size_t>(std::ranges::mismatch(one.str(), other.str()).in1 -
                                    one.str().begin());
}

}  // namespace

PythonProcesses::PythonProcesses(const Inventory& image, const Loader& loader,
                                 std::string search_path)
    : image_(&image), loader_(&loader), search_path_(std::move(search_path)) {
    for (const ImagePath& path : image.loadable_paths()) {
        if (is_torch_library(path.name()) && path.parent().str().ends_with("/torch/lib")) {
            torches_.insert(path.parent());
        }
    }
}

const Binary* PythonProcesses::interpreter_for(const Binary& binary) const {
    const ImagePath library =
        site_directory_of(binary.path()).parent();  // such as PREFIX/lib/python3.12
    const std::string name = library.name().starts_with("python3.")
                                 ? std::string(library.name())
                                 : "python" + python_version_in_tag(binary.path().name());
    const std::string own_directory =
        library.is_root() ? "" : (library.parent().parent() / "bin").str();
    const std::string directories = fmt::format("{}:{}", own_directory, search_path_);
    for (const std::string& each : {name, std::string("python3")}) {
        for (const std::string_view directory : split(directories, ':')) {
            if (const Binary* found = image_->binary_at(ImagePath().navigate(directory) / each);
                found != nullptr && found->elf().machine != 0) {
                return found;
            }
        }
    }
    return nullptr;
}

bool PythonProcesses::is_for_another_python(const Binary& binary) const {
    const std::string tagged = python_version_in_tag(binary.path().name());
    const Binary* interpreter = tagged.empty() ? nullptr : interpreter_for(binary);
    const std::string_view name = interpreter != nullptr ? interpreter->path().name() : "";
    return name.starts_with("python3.") && name != "python" + tagged;
}

/// A source tree is in no site directory, so it gets the torch that is nearest to PATH's Python.
ImagePath PythonProcesses::torch_for(const Binary& binary) const {
    ImagePath near = binary.path();
    for (const std::string_view directory : split(search_path_, ':')) {
        const ImagePath python = ImagePath().navigate(directory) / "python3";
        if (site_directory_of(near).is_root() && !torches_.contains(near.parent()) &&
            image_->binary_at(python) != nullptr) {
            near = python;
            break;
        }
    }
    return torches_.empty()
               ? ImagePath()
               : std::ranges::max(torches_, {}, std::bind_front(common_start_of, near));
}

const LoadedProcess& PythonProcesses::bare(const Binary& binary) {
    const Binary* interpreter = interpreter_for(binary);
    const auto [known, is_new] = processes_.try_emplace({interpreter, ImagePath()});
    if (is_new && interpreter != nullptr) {
        loader_->load(*interpreter, known->second);
    }
    return known->second;
}

const LoadedProcess& PythonProcesses::with_torch(const Binary& binary) {
    const ImagePath torch = torch_for(binary);
    const ImagePath site = site_directory_of(torch.is_root() ? binary.path() : torch);
    const auto [known, is_new] = processes_.try_emplace(
        {interpreter_for(binary), torch.is_root() ? site / "torch" : torch}, bare(binary));
    LoadedProcess& process = known->second;
    if (!is_new) {
        return process;
    }
    for (const char* pattern : {"_rocm_sdk_*/lib", "_rocm_sdk_*/lib/*/lib", "nvidia/*/lib"}) {
        for (const std::string& directory :
             expand_glob(pattern, glob_tree_of(image_->view(), site))) {
            process.preloaded.push_back(site / directory);
        }
    }
    for (const std::string& name : torch.is_root() ? Strings() : image_->view().list(torch)) {
        const Binary* library = is_torch_library(name) ? image_->binary_at(torch / name) : nullptr;
        if (library != nullptr) {
            const std::size_t number = loader_->load(*library, process);
            process.by_name.try_emplace(name, number);
        }
    }
    return process;
}

}  // namespace graft

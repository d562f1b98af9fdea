#pragma once

#include "audit/finding.hpp"
#include "audit/inventory.hpp"
#include "registry/image_config.hpp"

namespace graft {

/// A program or a library in a process.
struct LoadedObject {
    const Binary* binary = nullptr;
    /// The directory that it was found in, which is its `$ORIGIN`.
    ImagePath origin;
    /// The directories of its own RPATH, and of those of the objects that led to it.
    std::vector<ImagePath> rpath;
    /// For each library that it needs, that object's number in the process, unless it is missing.
    std::vector<std::optional<std::size_t>> needed;
};

struct LoadedProcess {
    /// The program, if there is one, comes first.
    std::vector<LoadedObject> objects;
    /// The loader looks for no file if an object has that name already.
    std::map<std::string, std::size_t, std::less<>> by_name;
    /// Directories whose libraries Python code loads by their paths, before anything needs them.
    std::vector<ImagePath> preloaded;

    /// Gives the number and those of all that the object needs, directly or not.
    [[nodiscard]] std::vector<std::size_t> closure_of(std::size_t number) const;
};

/// Finds libraries in an image as glibc's dynamic loader does.
class Loader {
public:
    /// A cache that cannot be read is added to `findings`.
    Loader(const Inventory& image, const EnvList& env, AuditFindings& findings);

    /// Adds a binary and all that it needs to the process, and gives its number there.
    std::size_t load(const Binary& binary, LoadedProcess& process) const;
    /// Whether the loader looks in the directory for any program.
    [[nodiscard]] bool searches(const ImagePath& directory) const {
        return searched_.contains(directory);
    }
    [[nodiscard]] bool searches_as(const Loader& other) const {
        return searched_ == other.searched_ && library_path_ == other.library_path_;
    }

private:
    [[nodiscard]] std::vector<ImagePath> directories_in(std::string_view list,
                                                        const ImagePath& origin) const;
    [[nodiscard]] std::vector<ImagePath> places_for(const std::string& name,
                                                    const LoadedObject& user,
                                                    const LoadedProcess& process) const;
    std::optional<std::size_t> find(const std::string& name, std::size_t user,
                                    LoadedProcess& process) const;
    std::size_t add(const Binary& binary, const ImagePath& origin, std::vector<ImagePath> inherited,
                    LoadedProcess& process) const;

    const Inventory* image_;
    std::vector<ImagePath> library_path_;
    std::multimap<std::string, std::string> cache_;
    std::vector<ImagePath> defaults_;
    std::set<ImagePath> searched_;
};

inline constexpr const char* kLoaderCache = "/etc/ld.so.cache";

}  // namespace graft

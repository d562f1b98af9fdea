#include "audit/linking/loader.hpp"

#include "audit/formats/loader_cache.hpp"
#include "support/text/strings.hpp"

namespace graft {

std::vector<std::size_t> LoadedProcess::closure_of(std::size_t number) const {
    std::vector closure{number};
    for (std::size_t next = 0; next < closure.size(); ++next) {
        for (const std::optional<std::size_t>& needed : objects[closure[next]].needed) {
            if (needed && !contains(closure, *needed)) {
                closure.push_back(*needed);
            }
        }
    }
    return closure;
}

Loader::Loader(const Inventory& image, const EnvList& env, AuditFindings& findings)
    : image_(&image),
      library_path_(directories_in(find_variable(env, "LD_LIBRARY_PATH").value_or(""), {})),
      defaults_(
          directories_in("/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:"
                         "/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib",
                         {})) {
    const ImagePath cache = ImagePath::parse(kLoaderCache);
    try {
        if (const auto file = image.open(cache); file && file->size() > 0) {
            cache_ = read_loader_cache(*file);
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::BadInput) {
            throw;
        }
        findings.push_back({.path = cache, .remark = error.what()});
    }
    searched_.insert(library_path_.begin(), library_path_.end());
    searched_.insert(defaults_.begin(), defaults_.end());
    for (const auto& [name, path] : cache_) {
        searched_.insert(image.resolve({}, cut_last(path, "/").before));
    }
}

/// A relative directory depends on where the program is started, so it counts for nothing.
std::vector<ImagePath> Loader::directories_in(std::string_view list,
                                              const ImagePath& origin) const {
    std::vector<ImagePath> directories;
    for (const std::string_view each : split(list, ':')) {
        const std::string text =
            replace_all(replace_all(each, "${ORIGIN}", origin.str()), "$ORIGIN", origin.str());
        if (const ImagePath directory =
                text.starts_with('/') ? image_->resolve({}, text) : ImagePath();
            !directory.is_root() && image_->view().is_directory(directory) &&
            !contains(directories, directory)) {
            directories.push_back(directory);
        }
    }
    return directories;
}

std::vector<ImagePath> Loader::places_for(const std::string& name, const LoadedObject& user,
                                          const LoadedProcess& process) const {
    if (contains(name, '/')) {
        return {ImagePath().navigate(replace_all(name, "$ORIGIN", user.origin.str()))};
    }
    const auto& runpath = user.binary->elf().runpath;
    std::vector<ImagePath> directories =
        runpath ? concatenated(library_path_, directories_in(*runpath, user.origin))
                : concatenated(user.rpath, library_path_);
    const auto with_name = [&](const ImagePath& directory) { return directory.navigate(name); };
    std::vector<ImagePath> places =
        transformed(concatenated(process.preloaded, directories), with_name);
    for (auto [cached, end] = cache_.equal_range(name); cached != end; ++cached) {
        places.push_back(ImagePath().navigate(cached->second));
    }
    return concatenated(places, transformed(defaults_, with_name));
}

std::optional<std::size_t> Loader::find(const std::string& name, std::size_t user,
                                        LoadedProcess& process) const {
    if (const auto loaded = process.by_name.find(name); loaded != process.by_name.end()) {
        return loaded->second;
    }
    const std::uint16_t machine = process.objects[user].binary->elf().machine;
    for (const ImagePath& place : places_for(name, process.objects[user], process)) {
        // The loader passes over a library for another machine, and stops at a broken one.
        if (const Binary* binary = image_->binary_at(place);
            binary != nullptr && (binary->elf().machine == machine || !binary->flaw().empty())) {
            return process.by_name[name] =
                       add(*binary, place.parent(), process.objects[user].rpath, process);
        }
    }
    return std::nullopt;
}

std::size_t Loader::add(const Binary& binary, const ImagePath& origin,
                        std::vector<ImagePath> inherited, LoadedProcess& process) const {
    const auto known = std::ranges::find(process.objects, &binary, &LoadedObject::binary);
    const auto number = static_cast<std::size_t>(known - process.objects.begin());
    if (known == process.objects.end()) {
        const ElfFile& elf = binary.elf();
        const std::vector<ImagePath> own = directories_in(elf.runpath ? "" : elf.rpath, origin);
        std::erase_if(inherited, [&](const ImagePath& each) { return contains(own, each); });
        process.objects.push_back(
            {.binary = &binary, .origin = origin, .rpath = concatenated(own, inherited)});
        process.by_name.try_emplace(elf.soname, number);
    }
    return number;
}

std::size_t Loader::load(const Binary& binary, LoadedProcess& process) const {
    const std::size_t first_new = process.objects.size();
    const std::size_t root =
        add(binary, binary.path().parent(),
            process.objects.empty() ? std::vector<ImagePath>() : process.objects.front().rpath,
            process);
    for (std::size_t user = first_new; user < process.objects.size(); ++user) {
        for (const std::string& name : process.objects[user].binary->elf().needed) {
            const std::optional<std::size_t> found = find(name, user, process);
            process.objects[user].needed.push_back(found);
        }
    }
    return root;
}

}  // namespace graft

// save and load.

#include <fcntl.h>

#include "cli/commands.hpp"
#include "store/docker/hand_over.hpp"
#include "store/intake.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// As in Docker, a name without a tag stands for all of its tags, and an id for no name.
std::vector<ArchivedImage> images_to_save(const Strings& names, Workspace& workspace) {
    const Catalog& catalog = workspace.store().catalog();
    std::vector<ArchivedImage> images;
    for (const std::string& name : names) {
        auto entries = filtered(catalog.entries(), [&](const CatalogEntry& entry) {
            return !entry.tag.empty() &&
                   (entry.name.familiar() == name || entry.name.str() == name);
        });
        const bool is_named =
            !entries.empty() || (catalog.find_by_id(name).empty() && !contains(name, '@'));
        for (const CatalogEntry& entry :
             entries.empty() ? require_entries(name, workspace.store()) : entries) {
            auto saved = std::ranges::find(images, entry.digest, [](const ArchivedImage& each) {
                return each.image.digest();
            });
            ArchivedImage& image =
                saved != images.end()
                    ? *saved
                    : images.emplace_back(ArchivedImage{.image = workspace.load(entry)});
            if (is_named) {
                image.names.push_back(entry.reference());
            }
        }
    }
    return images;
}

}  // namespace

ExitStatus save_command(CommandLine& line, Console& console) {
    Strings names;
    std::string output;
    line.operands("IMAGE", "A name or an id in the local store", names);
    line.flag("-o,--output FILE", "Write to this file, and not to standard output", output);
    line.parse();
    if (output.empty() && (isatty(STDOUT_FILENO) == 1 || console.wants_json())) {
        throw Error::bad_input("the tar needs somewhere to go")
            .with_hint("add -o FILE, or redirect the output");
    }
    Workspace workspace(Store::default_home(), console);
    const std::vector<ArchivedImage> images = images_to_save(names, workspace);
    if (output.empty()) {
        DescriptorSink out(STDOUT_FILENO, "the output");
        write_docker_archive(images, out, workspace);
        return ExitStatus::Done;
    }
    const fs::path path = fs::absolute(output);
    if (path_exists(path) && !fs::is_regular_file(path)) {
        throw Error::bad_input("-o: {} is not a regular file", output)
            .with_hint("redirect the output instead");
    }
    AtomicFile file(path.parent_path(), S_IRUSR | S_IWUSR);
    write_docker_archive(images, file, workspace);
    file.commit(path, Durability::Synced);
    console.result({{"file", output}}, "");
    return ExitStatus::Done;
}

ExitStatus load_command(CommandLine& line, Console& console) {
    std::string input;
    bool is_quiet = false;
    line.flag("-i,--input FILE", "Read this file, and not standard input", input);
    line.flag("-q,--quiet", "Show no progress", is_quiet);
    line.parse();
    if (input.empty() && isatty(STDIN_FILENO) == 1) {
        throw Error::bad_input("there is no tar to read").with_hint("add -i FILE, or pipe one in");
    }
    console.set_progress(is_quiet ? Console::Progress::Quiet : Console::Progress::Auto);
    Workspace workspace(Store::default_home(), console);
    const Fd file = input.empty() ? Fd() : open_file(input, O_RDONLY);  // it may be a pipe
    Strings loaded;
    std::string text;
    for (const auto& [image, names] : read_whole_docker_archive(
             file ? read_descriptor(file.get(), input) : standard_input(), workspace)) {
        // The proof comes first, since a damaged layer must get no name.
        prepare_layers(image.layers, {.proof = true}, workspace);
        for (const Reference& name : names) {
            name_in_store(image, name, image.digest(), workspace.store());
            text += fmt::format("Loaded image: {}\n",
                                loaded.emplace_back(name.repository.familiar() + ":" +
                                                    name.selector.tag_or_latest()));
        }
        if (names.empty()) {
            keep_without_name(image, RepositoryName::parse("loaded"), workspace.store());
            text += fmt::format("Loaded image ID: {}\n", loaded.emplace_back(image.digest().str()));
        }
    }
    console.result(loaded, text);
    return ExitStatus::Done;
}

}  // namespace graft

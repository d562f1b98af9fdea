#include "lazy/server_status.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace graft {
namespace {

std::int64_t steady_nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void* map_shared(const fs::path& file, std::size_t size) {
    if (InputFile(file).size() != size) {
        throw Error::damaged("{} has the wrong size", file.native());
    }
    void* page =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, open_file(file, O_RDWR).get(), 0);
    if (page == MAP_FAILED) {
        throw_system_error("map", file.native());
    }
    return page;
}

void set_text(std::span<char> field, std::string_view text) {
    field[text.copy(field.data(), field.size() - 1)] = '\0';
}

}  // namespace

void ServerStatus::create(const fs::path& file) {
    replace_file(file, std::string(sizeof(Page), '\0'), Durability::Cache);
}

ServerStatus::ServerStatus(const fs::path& file)
    : page_(static_cast<Page*>(map_shared(file, sizeof(Page)))) {}

ServerStatus::~ServerStatus() {
    munmap(page_, sizeof(Page));
}

void ServerStatus::note_process(std::string_view identity) {
    set_text(page_->process, identity);
}

void ServerStatus::note_fault(std::string_view reason) {
    const std::scoped_lock lock(mutex_);
    set_text(page_->last_fault, reason);
    ++page_->faults;
}

void ServerStatus::wait_began() {
    const std::scoped_lock lock(mutex_);
    if (waiting_++ == 0) {
        page_->waited -= steady_nanoseconds();
    }
}

void ServerStatus::wait_ended() {
    const std::scoped_lock lock(mutex_);
    if (--waiting_ == 0) {
        page_->waited += steady_nanoseconds();
    }
}

std::chrono::nanoseconds ServerStatus::waited() const {
    const std::int64_t waited = page_->waited;
    return std::chrono::nanoseconds(waited < 0 ? waited + steady_nanoseconds() : waited);
}

std::string ServerStatus::text_in(std::span<const char> field) {
    return {field.begin(), std::ranges::find(field, '\0')};
}

}  // namespace graft

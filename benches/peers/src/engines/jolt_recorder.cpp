// Keeps Jolt's saved state in one buffer that is used again, as a game with rollback would. Jolt's
// own recorder goes through a string stream.

#include <Jolt/Jolt.h>

#include <Jolt/Physics/StateRecorder.h>

#include <cstring>

namespace {

class Recorder final : public JPH::StateRecorder {
  public:
    Recorder(char *buffer, size_t size) : buffer(buffer), size(size) {}

    void WriteBytes(const void *from, size_t count) override {
        if (char *to = take(count)) {
            std::memcpy(to, from, count);
        }
    }

    void ReadBytes(void *to, size_t count) override {
        if (const char *from = take(count)) {
            std::memcpy(to, from, count);
        } else {
            std::memset(to, 0, count);
        }
    }

    bool IsEOF() const override { return IsFailed(); }
    bool IsFailed() const override { return used > size; }
    size_t Used() const { return used; }

  private:
    char *take(size_t count) {
        used += count;
        return IsFailed() ? nullptr : buffer + used - count;
    }

    char *buffer;
    size_t size;
    size_t used = 0;
};

} // namespace

// Lends `use` a recorder over the buffer. Gives the bytes it went through, which may be more than fit.
extern "C" size_t with_recorder(char *buffer, size_t size, void (*use)(void *, JPH::StateRecorder *), void *system) {
    Recorder recorder(buffer, size);
    use(system, &recorder);
    return recorder.Used();
}

#include "wire/convert.hpp"

namespace posse::wire {
namespace {

Offset<fb::Output> pack(Builder& b, const core::Output& output) {
  if (output.bytes.empty() && output.extents.empty()) return 0;
  return fb::CreateOutput(b, wire::pack(b, output.bytes), flat_all(b, output.extents));
}

core::Output unpack(const fb::Output* output) {
  if (output == nullptr) return {};
  return {wire::unpack(output->bytes()), unpack_all(output->extents())};
}

}  // namespace

Error nonsense(std::string_view what) { return {Error::Cause::Damaged, std::string(what)}; }

core::Duration duration(std::int64_t microseconds) {
  // Small enough for sums of them, in nanoseconds, not to overflow.
  if (microseconds < 0 || microseconds > std::int64_t{1} << 52)
    throw nonsense("an impossible time");
  return core::Duration(microseconds);
}

fb::Range flat(const core::Range& range) { return {range.begin, range.end}; }
core::Range unpack(const fb::Range* range) {
  return range == nullptr ? core::Range{} : core::Range{range->begin(), range->end()};
}

fb::Claim flat(const core::Claim& claim) {
  return {raw(claim.job), flat(claim.range), raw(claim.epoch)};
}
core::Claim unpack(const fb::Claim* claim) {
  if (claim == nullptr) return {};
  return {core::JobId{claim->job()}, unpack(&claim->range()), core::Epoch{claim->epoch()}};
}

fb::Extent flat(const core::Extent& extent) {
  return {extent.segment, extent.length, extent.offset, extent.checksum};
}
core::Extent unpack(const fb::Extent* extent) {
  if (extent->length() > core::kMaxExtentBytes) throw nonsense("an oversized extent");
  return {extent->segment(), extent->length(), extent->offset(), extent->checksum()};
}

Offset<flatbuffers::String> pack(Builder& b, const std::string& text) {
  return text.empty() ? 0 : b.CreateString(text);
}
std::string unpack(const flatbuffers::String* text) {
  return text == nullptr ? std::string() : text->str();
}

Offset<fb::Piece> pack(Builder& b, const core::Piece& piece) {
  return fb::CreatePiece(b, raw(piece.kind), raw(piece.modifier), piece.column,
                         pack(b, piece.text));
}
core::Piece unpack(const fb::Piece* piece) {
  return {checked(piece->kind(), core::Piece::Kind::SlotNumber),
          checked(piece->modifier(), core::Piece::Modifier::NameNoExtension), piece->column(),
          unpack(piece->text())};
}

Offset<fb::Word> pack(Builder& b, const core::Word& word) {
  return fb::CreateWord(b, pack_all(b, word));
}
core::Word unpack(const fb::Word* word) { return unpack_all(word->pieces()); }

Offset<fb::Fingerprint> pack(Builder& b, const core::Fingerprint& fingerprint) {
  return fb::CreateFingerprint(b, pack(b, fingerprint.path), fingerprint.hash);
}
core::Fingerprint unpack(const fb::Fingerprint* fingerprint) {
  return {unpack(fingerprint->path()), fingerprint->hash()};
}

Offset<fb::JobSpec> pack(Builder& b, const core::JobSpec& spec) {
  // A list cannot leave an empty string out, as a table can.
  const auto strings = [&](const auto& list) { return b.CreateVectorOfStrings(list); };
  const auto& [arguments, variables, integers] = spec.command;
  const core::Origin& origin = spec.origin;
  return fb::CreateJobSpec(b, pack(b, spec.owner), pack(b, spec.folder), strings(spec.environment),
                           pack_all(b, arguments), pack_all(b, variables), pack_all(b, integers),
                           spec.needs.cpus, spec.needs.memory_bytes, spec.limits.retries,
                           spec.limits.timeout.count(), spec.limits.max_fails, spec.limits.no_rerun,
                           pack(b, spec.spool), strings(origin.words), strings(origin.columns),
                           pack_all(b, origin.fingerprints), origin.slots, origin.keep_order,
                           origin.tag, pack(b, origin.shell));
}
Offset<fb::JobSpec> pack(Builder& b, const core::SharedSpec& spec) {
  return spec ? pack(b, *spec) : 0;
}
core::SharedSpec unpack(const fb::JobSpec* s) {
  if (s == nullptr) return nullptr;
  if (s->arguments() == nullptr || s->arguments()->size() == 0) throw nonsense("an empty command");
  return std::make_shared<const core::JobSpec>(core::JobSpec{
      unpack(s->owner()),
      unpack(s->folder()),
      unpack_all(s->environment()),
      {unpack_all(s->arguments()), unpack_all(s->variables()), unpack_all(s->integers())},
      {s->cpus(), s->memory_bytes()},
      {s->retries(), duration(s->timeout()), s->max_fails(), s->no_rerun()},
      unpack(s->spool()),
      {unpack_all(s->words()), unpack_all(s->columns()), unpack_all(s->fingerprints()), s->slots(),
       s->keep_order(), s->tag(), unpack(s->shell())}});
}

Offset<fb::Inputs> pack(Builder& b, const core::Inputs& in) {
  return fb::CreateInputs(b, in.count, in.columns, pack(b, in.values), in.start, in.step, in.width);
}
core::Inputs unpack(const fb::Inputs* in) {
  if (in == nullptr) return {};
  core::Inputs inputs{in->count(), in->columns(), unpack(in->values()),
                      in->start(), in->step(),    in->width()};
  if (!inputs.valid() || inputs.count > core::kMaxTasks) throw nonsense("inconsistent inputs");
  return inputs;
}

Offset<fb::Result> pack(Builder& b, const core::Result& r) {
  return fb::CreateResult(b, r.task, raw(r.epoch), r.attempt, raw(r.outcome), r.code, raw(r.state),
                          r.strays_killed, raw(r.started), r.elapsed.count(), r.cpu.count(),
                          r.peak_bytes, pack(b, r.detail), pack(b, r.node), pack(b, r.out),
                          pack(b, r.err), pack(b, r.last_errors));
}
core::Result unpack(const fb::Result* r) {
  if (r == nullptr) return {};
  return {r->task(),
          core::Epoch{r->epoch()},
          r->attempt(),
          checked(r->outcome(), core::Outcome::Lost),
          r->code(),
          checked(r->state(), core::TaskState::Cancelled),
          r->strays_killed(),
          wall_time(r->started()),
          duration(r->elapsed()),
          duration(r->cpu()),
          r->peak_bytes(),
          unpack(r->detail()),
          unpack(r->node()),
          unpack(r->out()),
          unpack(r->err()),
          unpack(r->last_errors())};
}

}  // namespace posse::wire

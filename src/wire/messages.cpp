#include "wire/messages.hpp"

#include <messages_generated.h>

#include <array>
#include <cstring>

#include "wire/convert.hpp"

namespace posse::wire {

// These have external linkage so that the templates in convert.hpp find them through `Builder`.

using core::JobId;

auto pack(Builder& b, const core::Hello& m) {
  return fb::CreateHello(b, pack(b, m.ad.name), pack(b, m.ad.owner), m.ad.cpus, m.ad.memory_bytes,
                         flat_all(b, m.claims));
}
core::Hello unpack(const fb::Hello* m) {
  return {{unpack(m->name()), unpack(m->owner()), m->cpus(), m->memory_bytes()},
          unpack_all(m->claims())};
}

auto pack(Builder& b, const core::Report& m) {
  return fb::CreateReport(b, m.serial, raw(m.job), pack_all(b, m.results), flat_all(b, m.released),
                          flat_all(b, m.started));
}
core::Report unpack(const fb::Report* m) {
  return {m->serial(), JobId{m->job()}, unpack_all(m->results()), unpack_all(m->released()),
          unpack_all(m->started())};
}

auto pack(Builder& b, const core::JobBegan& m) {
  return fb::CreateJobBegan(b, raw(m.job), pack(b, m.spec));
}
core::JobBegan unpack(const fb::JobBegan* m) { return {JobId{m->job()}, unpack(m->spec())}; }

auto pack(Builder& b, const core::JobEnded& m) { return fb::CreateJobEnded(b, raw(m.job)); }
core::JobEnded unpack(const fb::JobEnded* m) { return {JobId{m->job()}}; }

auto pack(Builder& b, const core::Grant& m) {
  const fb::Claim lease = flat(m.lease);
  return fb::CreateGrant(b, &lease, m.attempt, m.last_try, pack(b, m.inputs));
}
core::Grant unpack(const fb::Grant* m) {
  if (m == nullptr) return {};
  core::Grant grant{unpack(m->lease()), m->attempt(), m->last_try(), unpack(m->inputs())};
  if (grant.inputs.count != grant.lease.range.size()) throw nonsense("a grant without its inputs");
  return grant;
}

auto pack(Builder& b, const core::Halt& m) {
  const fb::Claim tasks = flat(m.tasks);
  return fb::CreateHalt(b, &tasks, m.kill);
}
core::Halt unpack(const fb::Halt* m) { return {unpack(m->tasks()), m->kill()}; }

auto pack(Builder& b, const core::Recall& m) { return fb::CreateRecall(b, raw(m.job), m.count); }
core::Recall unpack(const fb::Recall* m) { return {JobId{m->job()}, m->count()}; }

auto pack(Builder& b, const core::Ack& m) { return fb::CreateAck(b, m.serial); }
core::Ack unpack(const fb::Ack* m) { return {m->serial()}; }

auto pack(Builder& b, const Duty& m) {
  return fb::CreateDuty(b, raw(m.job), pack(b, m.spec), pack(b, m.spool), pack(b, m.node), m.slot);
}
Duty unpack(const fb::Duty* m) {
  if (m->spec() == nullptr) throw nonsense("a duty without a job");
  return {JobId{m->job()}, unpack(m->spec()), unpack(m->spool()), unpack(m->node()), m->slot()};
}

auto pack(Builder& b, const Shift& m) { return fb::CreateShift(b, pack(b, m.tasks), m.cell); }
Shift unpack(const fb::Shift* m) { return {unpack(m->tasks()), m->cell()}; }

auto pack(Builder& b, const Recess& m) {
  const fb::Range kill = flat(m.kill);
  return fb::CreateRecess(b, &kill);
}
Recess unpack(const fb::Recess* m) { return {unpack(m->kill())}; }

auto pack(Builder& b, const core::ShiftReport& m) {
  return fb::CreateShiftReport(b, pack_all(b, m.results), m.unstarted);
}
core::ShiftReport unpack(const fb::ShiftReport* m) {
  return {unpack_all(m->results()), m->unstarted()};
}

auto pack(Builder& b, const Trouble& m) { return fb::CreateTrouble(b, pack(b, m.text)); }
Trouble unpack(const fb::Trouble* m) { return {unpack(m->text())}; }

auto pack(Builder& b, const Submit& m) { return fb::CreateSubmit(b, pack(b, m.spec)); }
Submit unpack(const fb::Submit* m) {
  if (m->spec() == nullptr) throw nonsense("a submission without a job");
  return {unpack(m->spec())};
}

auto pack(Builder& b, const Reopen& m) {
  return fb::CreateReopen(b, raw(m.job), pack(b, m.spec), m.insist);
}
Reopen unpack(const fb::Reopen* m) { return {JobId{m->job()}, unpack(m->spec()), m->insist()}; }

auto pack(Builder& b, const Feed& m) {
  return fb::CreateFeed(b, raw(m.job), flat_all(b, m.admit), pack(b, m.inputs), m.last, m.complete);
}
Feed unpack(const fb::Feed* m) {
  return {JobId{m->job()}, unpack_all(m->admit()), unpack(m->inputs()), m->last(), m->complete()};
}

auto pack(Builder& b, const StopJob& m) { return fb::CreateStopJob(b, raw(m.job), raw(m.reason)); }
StopJob unpack(const fb::StopJob* m) {
  if (m->reason() == raw(core::Stop::None)) throw nonsense("a stop without a reason");
  return {JobId{m->job()}, checked(m->reason(), core::Stop::Cancelled)};
}

auto pack(Builder& b, const CancelTask& m) { return fb::CreateCancelTask(b, raw(m.job), m.task); }
CancelTask unpack(const fb::CancelTask* m) { return {JobId{m->job()}, m->task()}; }

auto pack(Builder& b, const GetJob& m) { return fb::CreateGetJob(b, raw(m.job)); }
GetJob unpack(const fb::GetJob* m) { return {JobId{m->job()}}; }

auto pack(Builder& b, const GetTasks& m) {
  const fb::Range range = flat(m.range);
  return fb::CreateGetTasks(b, raw(m.job), &range, raw(m.filter), m.inputs, m.results);
}
GetTasks unpack(const fb::GetTasks* m) {
  return {JobId{m->job()}, unpack(m->range()), checked(m->filter(), GetTasks::Filter::Repeated),
          m->inputs(), m->results()};
}

auto pack(Builder& b, const Follow& m) {
  const fb::Range range = flat(m.range);
  return fb::CreateFollow(b, raw(m.job), m.seen, m.ordered, &range, m.inputs,
                          flat_all(b, m.delivered));
}
Follow unpack(const fb::Follow* m) {
  return {JobId{m->job()},    m->seen(),   m->ordered(),
          unpack(m->range()), m->inputs(), unpack_all(m->delivered())};
}

auto pack(Builder& b, const Tally& m) {
  return fb::CreateTally(b, m.total, m.succeeded, m.failed, m.cancelled, m.running, m.strays,
                         raw(m.stop), m.inputs_complete, m.ended, m.live, m.left_out);
}
Tally unpack(const fb::Tally* m) {
  if (m == nullptr) return {};
  return {m->total(),
          m->succeeded(),
          m->failed(),
          m->cancelled(),
          m->running(),
          m->strays(),
          checked(m->stop(), core::Stop::Cancelled),
          m->inputs_complete(),
          m->ended(),
          m->live(),
          m->left_out()};
}

auto pack(Builder& b, const Receipt& m) {
  return fb::CreateReceipt(b, raw(m.job), m.admitted, m.waiting, m.stopped);
}
Receipt unpack(const fb::Receipt* m) {
  return {JobId{m->job()}, m->admitted(), m->waiting(), m->stopped()};
}

auto pack(Builder& b, const JobInfo& m) {
  return fb::CreateJobInfo(b, raw(m.job), pack(b, m.spec), pack(b, m.tally), raw(m.created),
                           raw(m.finished), pack(b, m.spool), pack(b, m.damage));
}
JobInfo unpack(const fb::JobInfo* m) {
  if (m->spec() == nullptr) throw nonsense("a job without a description");
  return {JobId{m->job()},          unpack(m->spec()),  unpack(m->tally()), wall_time(m->created()),
          wall_time(m->finished()), unpack(m->spool()), unpack(m->damage())};
}

auto pack(Builder& b, const Chunk& m) { return fb::CreateChunk(b, m.first, pack(b, m.inputs)); }
auto pack(Builder& b, const Record& m) {
  return fb::CreateRecord(b, pack(b, m.result), m.ticket, raw(m.shown));
}
auto pack(Builder& b, const Page& m) {
  const fb::Range range = flat(m.range);
  return fb::CreatePage(b, &range, pack_all(b, m.records), pack_all(b, m.running),
                        pack_all(b, m.inputs), pack(b, m.tally), m.serial, m.more);
}
Page unpack(const fb::Page* m) {
  const auto record = [](const fb::Record* r) {
    return Record{unpack(r->result()), r->ticket(), checked(r->shown(), Shown::Expired)};
  };
  const auto chunk = [](const fb::Chunk* c) { return Chunk{c->first(), unpack(c->inputs())}; };
  return {unpack(m->range()),
          map_all(m->records(), record),
          unpack_all(m->running()),
          map_all(m->inputs(), chunk),
          unpack(m->tally()),
          m->serial(),
          m->more()};
}

auto pack(Builder& b, const Refusal& m) {
  return fb::CreateRefusal(b, raw(m.cause), pack(b, m.text));
}
Refusal unpack(const fb::Refusal* m) {
  return {checked(m->cause(), Error::Cause::System), unpack(m->text())};
}

namespace {

constexpr std::size_t kHeaderBytes = 8;
constexpr std::size_t kReadBytes = 4096;

template <typename Table>
Table table_of(Offset<Table>);

/// The table that a message type travels as.
template <typename Value>
using TableOf = decltype(table_of(pack(std::declval<Builder&>(), std::declval<const Value&>())));

template <std::size_t Index = 0>
Message unpack_body(const fb::Envelope& envelope) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw nonsense("an unknown message");
  } else {
    using Table = TableOf<std::variant_alternative_t<Index, Message>>;
    if (envelope.body_type() == fb::BodyTraits<Table>::enum_value && envelope.body() != nullptr) {
      return unpack(static_cast<const Table*>(envelope.body()));
    }
    return unpack_body<Index + 1>(envelope);
  }
}

Error broken(const std::string& why) {
  return {Error::Cause::Unreachable, "cannot understand the other end: " + why};
}

}  // namespace

void encode(const Message& message, std::string& out) {
  Builder b;
  std::visit(
      [&]<typename Value>(const Value& value) {
        const auto body = pack(b, value).Union();
        b.Finish(fb::CreateEnvelope(b, fb::BodyTraits<TableOf<Value>>::enum_value, body));
      },
      message);
  const std::size_t size = (std::size_t{b.GetSize()} + 7) / 8 * 8;
  if (size > kMaxFrameBytes) throw bad_input("a message is over the limit of 64 MiB");
  const std::array header{flatbuffers::EndianScalar(static_cast<std::uint32_t>(size)),
                          flatbuffers::EndianScalar(kProtocolVersion)};
  out.append(reinterpret_cast<const char*>(header.data()), kHeaderBytes);
  out.append(bytes_of(b)).append(size - b.GetSize(), '\0');
}

std::span<char> Decoder::space() {
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  // The buffer grows with the bytes that came, not with what a header promises.
  if (buffer_.size() - end_ < std::max(kReadBytes, end_ / 2)) buffer_.resize(end_ * 2 + kReadBytes);
  return std::span(buffer_).subspan(end_);
}

std::optional<Message> Decoder::next() {
  if (end_ - begin_ < kHeaderBytes) return std::nullopt;
  const char* frame = buffer_.data() + begin_;
  const auto size = flatbuffers::ReadScalar<std::uint32_t>(frame);
  const auto version = flatbuffers::ReadScalar<std::uint32_t>(frame + 4);
  if (version != kProtocolVersion) {
    throw broken("it speaks protocol version " + std::to_string(version) +
                 ", and this program version " + std::to_string(kProtocolVersion));
  }
  if (size > kMaxFrameBytes || size % 8 != 0) throw broken("a frame has an impossible size");
  if (end_ - begin_ < kHeaderBytes + size) return std::nullopt;
  begin_ += kHeaderBytes + size;
  try {
    return unpack_body(*verified<fb::Envelope>({frame + kHeaderBytes, size}));
  } catch (const Error& error) {
    throw broken(std::string("it sent ") + error.what());
  }
}

}  // namespace posse::wire

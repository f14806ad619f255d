#include "wire/messages.hpp"

#include <gtest/gtest.h>

#include <set>

#include "samples.hpp"
#include "wire/records.hpp"

namespace posse::wire {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

core::JobSpec full_spec() {
  using core::Piece;
  const Piece input{Piece::Kind::Input, Piece::Modifier::Folder, 3};
  return {"1000",
          "/home/x",
          {"A=1", "B=\xff"},
          {{{{.text = "run"}}, {}, {input}}, {{{.text = "V="}, input}}, {input}},
          {2, 3},
          {4, 5us, 6, true},
          "/spool",
          {{"run", ""}, {"", "b"}, {{"run", 7}}, 8, true, true, "dash"}};
}

core::Result full_result() {
  return {1,
          core::Epoch{2},
          3,
          core::Outcome::TimedOut,
          -4,
          core::TaskState::Failed,
          true,
          core::WallTime(5us),
          6us,
          7us,
          8,
          "why",
          "node",
          {"a\0b"s, {}},
          {"", {{1, 2, 3, 4}}},
          "oops"};
}

std::vector<Message> one_of_each() {
  const auto spec = std::make_shared<const core::JobSpec>(full_spec());
  const core::Claim claim{kJob, {2, 4}, core::Epoch{9}};
  const core::Grant grant{claim, 3, false, listed({"", "x"})};
  const Tally tally{1, 2, 3, 4, 5, 6, core::Stop::MaxFails, true, false, true, 7};
  return {core::Hello{{"n", "o", 2, 3}, {claim}},
          core::Report{1, kJob, {full_result()}, {claim}, {claim, claim}},
          core::JobBegan{kJob, spec},
          core::JobEnded{kJob},
          grant,
          core::Halt{claim, true},
          core::Recall{kJob, 2},
          core::Ack{3},
          Duty{kJob, spec, "s", "n", 4},
          Shift{grant, 5},
          Recess{{1, 2}},
          core::ShiftReport{{full_result()}, 6},
          Trouble{"full"},
          Submit{spec},
          Reopen{kJob, spec, true},
          Feed{kJob, {{1, 2}}, numbers(5, -3, 2), true, false},
          StopJob{kJob, core::Stop::Interrupted},
          CancelTask{kJob, 2},
          GetJob{kJob},
          GetTasks{kJob, {1, 2}, GetTasks::Filter::Failed, false, true},
          Follow{kJob, 1, true, {2, 3}, false, {{4, 5}}},
          Receipt{kJob, 1, 2, true},
          JobInfo{kJob, spec, tally, core::WallTime(1us), core::WallTime(2us), "s", "d"},
          Page{{1, 2},
               {{full_result(), 3, Shown::Expired}},
               {full_result()},
               {{4, numbers(2)}},
               tally,
               5,
               true},
          Refusal{Error::Cause::NoSpace, "no"}};
}

std::string encoded(const Message& message) {
  std::string bytes;
  encode(message, bytes);
  return bytes;
}

std::vector<Message> decoded(std::string_view bytes, std::size_t step) {
  Decoder decoder;
  std::vector<Message> messages;
  while (!bytes.empty()) {
    const std::span<char> space = decoder.space();
    const std::size_t size = bytes.copy(space.data(), std::min(step, space.size()));
    decoder.filled(size);
    bytes.remove_prefix(size);
    while (auto message = decoder.next()) messages.push_back(std::move(*message));
  }
  return messages;
}

TEST(Messages, EveryKindSurvivesAStreamCutAnywhere) {
  std::string stream;
  std::set<std::size_t> kinds;
  for (const Message& message : one_of_each()) {
    encode(message, stream);
    kinds.insert(message.index());
  }
  ASSERT_EQ(kinds.size(), std::variant_size_v<Message>);
  for (const std::size_t step : {1, 7, 1000, 1 << 20}) {
    std::string again;
    for (const Message& message : decoded(stream, step)) encode(message, again);
    EXPECT_EQ(again, stream);
  }
}

TEST(Messages, AnyOneChangedByteIsRefusedOrReadSafely) {
  int refused = 0;
  for (const Message& message : one_of_each()) {
    const std::string sound = encoded(message);
    for (std::size_t at = 0; at < sound.size(); ++at) {
      std::string bytes = sound;
      bytes[at] ^= '\x84';
      try {
        decoded(bytes, bytes.size());
      } catch (const Error& error) {
        ASSERT_EQ(error.cause(), Error::Cause::Unreachable);
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Messages, AnotherVersionIsRefusedWithBothNumbers) {
  std::string bytes = encoded(core::Ack{1});
  bytes[4] = 9;
  try {
    decoded(bytes, 8);
    FAIL();
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("version 9, and this program version 1"),
              std::string::npos);
  }
}

TEST(Messages, AnOversizedFrameIsRefusedFromItsHeader) {
  EXPECT_THROW(decoded("\x08\x00\x00\x04\x01\x00\x00\x00"s, 8), Error);
}

TEST(Records, KeepEveryField) {
  EXPECT_EQ(*spec_from(to_blob(full_spec())), full_spec());
  EXPECT_EQ(results_from(to_blob(std::vector{full_result(), {}})),
            (std::vector{full_result(), {}}));
  for (const core::Inputs& inputs : {listed({"a", "", "\n"}), core::Inputs{5, 1, {}, -2, 3, 4}}) {
    EXPECT_EQ(inputs_from(to_blob(inputs)), inputs);
  }
}

TEST(Records, CutOrZeroedAnywhereAreDamagedOrUnchanged) {
  const std::string sound = to_blob(full_spec());
  for (std::size_t at = 0; at < sound.size(); ++at) {
    EXPECT_THROW(static_cast<void>(spec_from(sound.substr(0, at))), Error);
    std::string zeroed = sound;
    zeroed[at] = 0;
    try {
      EXPECT_EQ(*spec_from(zeroed), full_spec());
    } catch (const Error& error) {
      EXPECT_EQ(error.cause(), Error::Cause::Damaged);
    }
  }
}

}  // namespace
}  // namespace posse::wire

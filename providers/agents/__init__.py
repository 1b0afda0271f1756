"""What other agents emit, turned into steps. Each format has one file, and the `assembler` alone makes steps.

- The first question is the run's `context`. A system prompt is kept, as a `prompt`, only if it holds a digit, since
  an answer may repeat an alert from it.
- The answer is what the model says when it has done with its tools. Of a subagent, only the calls and tokens are
  kept, and its report only where its calls are missing. Causelog's own feedback and a validator's are left out, so a
  refused figure never supports itself.
- A call has failed if its framework marks it so. Plain chat messages have no mark: there, a result of up to 1,000
  characters that starts like `Error:` counts as one.
- An output past the step limit is masked, then cut, and marked `truncated`. So is one whose pictures are left out.

`check` and `import` read these formats, with `--from`:

- `messages`: OpenAI chat messages and Responses items, Anthropic blocks, or LangChain messages: an array, a request
  or reply object, or JSON Lines of messages or of conversations. A run is a conversation, named by its content.
- `holmes`: what HolmesGPT writes with `--json-output-file`. A run is an investigation, named by its content.
- `claude-code`: a transcript from `~/.claude/projects`. Give the folder to include subagents' calls. A run is a
  session, by its id.
- `otlp`: OTLP as protobuf or JSON, gzipped or not, and the Collector's file exporter's output. A trace may span
  several files. A run is a trace or a conversation.

Give a file, a folder, or `-`. A folder is read with its subfolders. A file of another format is passed over with a
notice, and one that cannot be read is named and costs no other. A file holds up to 256 MiB. Importing again adds
only what is new.

`--ticket` and `--build` label the runs, and `--model` names the model where the files do not. A request object can
give `model`, and `build` and `ticket` in its `metadata`.
"""

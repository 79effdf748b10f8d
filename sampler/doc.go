// Package sampler is the model actor: it turns a [Request] into a streamed
// [Reply], and owns all that lies between: the wire format, the HTTP exchange,
// timeouts and retries. It knows nothing of turns or of the log.
//
// A request passes down through four layers, one file each:
//
//	actor.go     the mailbox, cancellation, and merging of text that waits
//	retry.go     which failures get another attempt, and when
//	exchange.go  one attempt over HTTP
//	dialect.go   the wire formats: chat_*.go, responses_*.go and messages_*.go
//
// How a provider departs from its dialect is a row in profile.go, and
// history.go makes what any model wrote valid for the one being asked.
//
// The traps:
//
//   - Status 200 promises nothing. An error may come inside the stream, even
//     after the finish reason, and a stream may simply stop. Text is therefore
//     provisional until [Handle.Sample] returns: a [Retry] voids it.
//   - A provider's cache matches bytes, so encoding depends on the request alone.
//     What a provider has refused is taken out of the request first (objection.go).
//   - Providers quote keys in their errors, and net/http quotes URLs, which can
//     hold passwords. An [Error] keeps only cleaned text and wraps nothing.
//   - A connection is reused only if its body was read to the end, and some
//     servers never end it. That read happens after the reply is handed over.
package sampler

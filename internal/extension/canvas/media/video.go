package media

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"acpd/sampler"
)

const firstPoll, lastPoll = 250 * time.Millisecond, 10 * time.Second

type videoJob struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Error  struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage json.RawMessage `json:"usage"`
}

// video orders once. Asking after the job and fetching it cost nothing, so those are repeated through a passing failure.
func (o Order) video(ctx context.Context, take taker) error {
	fields := o.fields()
	if o.Seconds > 0 {
		fields["seconds"] = strconv.Itoa(o.Seconds)
	}
	job, err := ask[videoJob](ctx, o, form(fields, "input_reference", o.Images), "videos")
	if err != nil {
		o.reportRejection(err)
		return err
	} else if job.ID == "" || len(job.ID) > 500 {
		return errors.New("the provider's answer names no video")
	}
	o.Accepted(job.ID)
	id := url.PathEscape(job.ID)
	for wait := firstPoll; ; wait = min(2*wait, lastPoll) {
		if job.Status == "failed" {
			o.Billed(0)
		}
		o.reportUsage(job.Usage)
		switch job.Status {
		case "completed":
			if err := take(o.send(ctx, payload{}, "videos", id, "content")); !passes(err) {
				return err
			}
		case "failed", "cancelled", "expired":
			return fmt.Errorf("the provider made no video: %.500s", cmp.Or(job.Error.Message, job.Status))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		if job, err = ask[videoJob](ctx, o, payload{}, "videos", id); err != nil && !passes(err) {
			return err
		}
	}
}

func passes(err error) bool {
	failure, ok := errors.AsType[*sampler.Error](err)
	return ok && failure.Class == sampler.ClassRetry || errors.Is(err, errBrokenOff)
}

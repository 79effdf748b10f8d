package checkpoint

import (
	"context"
	"fmt"
	"slices"

	"acpd/internal/extension/checkpoint/vault"
	"acpd/internal/snapshot"
)

// A restore writes only working files. If HEAD has moved since the changes that
// it reverts, the result is not the state that the user remembers.

const shortCommitLength = 7

// gitHead is HEAD of the repository that contains the workspace directory Dir.
type gitHead struct {
	Dir vault.Path `json:"dir"`
	snapshot.Head
}

// readHeads returns HEAD for each root of w that is in a repository.
func (w workspace) readHeads(ctx context.Context) (heads []gitHead) {
	for _, root := range w.roots {
		if head := snapshot.ReadHead(ctx, root); head != (snapshot.Head{}) {
			heads = append(heads, gitHead{w.name(root), head})
		}
	}
	return heads
}

// findLastHead returns the last element of heads for dir, or the zero value.
func findLastHead(heads []gitHead, dir vault.Path) snapshot.Head {
	for _, head := range slices.Backward(heads) {
		if head.Dir == dir {
			return head.Head
		}
	}
	return snapshot.Head{}
}

// describeHeadMoves returns a gap line for each repository whose HEAD, now in current, has moved since the first of records.
func describeHeadMoves(records []*record, current []gitHead) (lines []string) {
	var recorded []gitHead
	for _, r := range records {
		recorded = append(recorded, r.heads...)
	}
	for _, now := range current {
		index := slices.IndexFunc(recorded, func(head gitHead) bool { return head.Dir == now.Dir && head != now })
		if index < 0 {
			continue
		}
		earlier, location := recorded[index].Head, ""
		if now.Dir != "." {
			location = " in " + shown(now.Dir)
		}
		switch {
		case earlier.Branch != now.Branch:
			lines = append(lines, fmt.Sprintf("The switch%s from %s to %s. HEAD stays on %[3]s: files are reverted there as uncommitted changes, and %[2]s keeps its commits.",
				location, describeHead(earlier), describeHead(now.Head)))
		case earlier.Commit == "":
			lines = append(lines, fmt.Sprintf("The first commits%s. HEAD stays at %s, so reverting a committed file leaves an uncommitted change.", location, shortenCommit(now.Commit)))
		default:
			lines = append(lines, fmt.Sprintf("The move of HEAD%s from commit %s to %s. HEAD stays at %[3]s, so reverting a committed file leaves an uncommitted change. To move it back too, run git reset %[2]s.",
				location, shortenCommit(earlier.Commit), shortenCommit(now.Commit)))
		}
	}
	return lines
}

// markOtherBranches leaves the outcomes whose changes were made on another branch, and that the
// working tree does not have in a revertible form. Their edits stay under review for that branch.
func (d *desk) markOtherBranches(outcomes []*outcome, chains [][]*edit, current []gitHead) {
	for i, o := range outcomes {
		last := chains[i][len(chains[i])-1]
		for _, now := range current {
			earlier := findLastHead(last.of.heads, now.Dir)
			if earlier == (snapshot.Head{}) || earlier.Branch == now.Branch || last.Before.Hash+last.After.Hash == "" || !under(d.workspace.path(now.Dir), o.path) {
				continue
			}
			reason := fmt.Sprintf("the change was made on %s, and %s is checked out", describeHead(earlier), describeHead(now.Head))
			switch {
			case o.status == Conflict:
				o.reason = reason + "; " + o.reason
			case !o.left && o.from == o.to && len(joined(chains[i])) > 0:
				o.leave(OtherBranch, reason)
			}
		}
	}
}

func describeHead(head snapshot.Head) string {
	if head.Branch == "" {
		return "commit " + shortenCommit(head.Commit)
	}
	return "branch " + shown(vault.Path(head.Branch))
}

func shortenCommit(commit string) string {
	return shown(vault.Path(commit[:min(len(commit), shortCommitLength)]))
}

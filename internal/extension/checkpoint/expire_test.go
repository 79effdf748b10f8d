//go:build unix

package checkpoint_test

import "testing"

func TestDeletingAProjectTakesTheSnapshotsOfItsExtraDirectories(t *testing.T) {
	r := newRig(t, "mkdir ../former ../extra ../neighbour; ln -s extra ../link")
	site := *r.Site
	site.Work = r.Root + "/neighbour"
	neighbour := (&rig{Site: &site, t: t, model: r.model}).start()
	neighbour.run("true")
	neighbour.client.HangUp()
	const stores = "ls -d $ACPD_HOME/snapshots/*/"
	want := r.sh(stores)

	for _, extra := range [][]string{{r.Root + "/former"}, {r.Root + "/link", site.Work}} {
		r.extra = extra
		r.start().run("true")
		r.client.HangUp()
	}
	r.sh("test $(" + stores + " | wc -l) = 4")
	r.acpd("projects", "delete", ".", "--yes")
	r.expect("the stores", r.sh(stores), want)
}

func TestTheSweepSparesVaultsLongest(t *testing.T) {
	// Each folder holds 0.4 of the limit, and they are made from the oldest on.
	const setup = `cd $ACPD_HOME; printf 'snapshots.max_total_mb = 1\nsnapshots.keep_days = 36500' >config.toml; day=10
		age() { day=$((day+1)); touch -t 202001${day}0000 $1; }
		fill() { mkdir -p $1; head -c 420000 /dev/zero >$1/f; age $1; }
		link() { mkdir -p $2; ln $1/f $2/f; age $2; }
	`
	for name, c := range map[string]struct{ folders, left string }{
		"stores first": {"fill sessions/a/files; fill snapshots/b; fill snapshots/c", "sessions/a/files/f snapshots/c/f"},
		"then vaults":  {"fill sessions/a/files; fill sessions/b/files; fill sessions/c/files; fill snapshots/d", "sessions/b/files/f sessions/c/files/f"},
		"links once": {"fill sessions/a/files; link sessions/a/files sessions/b/files; link sessions/a/files sessions/c/files; fill snapshots/d",
			"sessions/a/files/f sessions/b/files/f sessions/c/files/f snapshots/d/f"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, setup+c.folders).start()
			r.run("true")
			r.expect("what is left", r.sh("cd $ACPD_HOME; until test -e snapshots/swept; do :; done; find sessions snapshots -name f | sort | xargs"), c.left+"\n")
		})
	}
}

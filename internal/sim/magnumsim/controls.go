package magnumsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// Colleague is the user as whom the controls create things, in Project.
const Colleague = "colleague"

// control runs f once the conductor has caught up, so that controls never see work half begun.
func (p *Platform) control(f func() error) error { return p.doAfter(0, f) }

// target is what a control's name stands for. Only a template has no cluster.
type target struct {
	row     object
	cluster *cluster
	isGroup bool
}

// with finds "clustertemplates/T", "clusters/C" or "clusters/C/nodegroups/G", each by UUID or name, in any project.
func (p *Platform) with(name string, f func(target) error) error {
	return p.control(func() error {
		if ident, ok := strings.CutPrefix(name, "clustertemplates/"); ok {
			row, err := pick(templateNoun, ident, slices.Collect(maps.Values(p.templates)))
			if err != nil {
				return err
			}
			return f(target{row: row})
		}
		ident, group, isGroup := strings.Cut(strings.TrimPrefix(name, "clusters/"), "/nodegroups/")
		row, err := pick(clusterNoun, ident, p.allClusters())
		if err != nil {
			return err
		}
		c := p.clusters[row.Text("uuid")]
		if isGroup {
			if row, err = c.group(group); err != nil {
				return err
			}
		}
		return f(target{row: row, cluster: c, isGroup: isGroup})
	})
}

func (p *Platform) allClusters() (rows []object) {
	for _, c := range p.clusters {
		if !c.Unwritten {
			rows = append(rows, c.Body)
		}
	}
	return rows
}

// Get returns a copy of "clustertemplates/T", "clusters/C" or "clusters/C/nodegroups/G", past
// faults and the request log, or nil if there is not exactly one. Each part is a UUID or a name.
func (p *Platform) Get(name string) (found simkit.Object) {
	_ = p.with(name, func(t target) (err error) {
		switch {
		case t.cluster == nil:
			found, err = call{}.showTemplate(t.row)
		case t.isGroup:
			found = call{}.showGroup(t.cluster, t.row)
		default:
			found, err = p.getCluster(call{}, t.cluster)
		}
		if err == nil {
			found = found.Clone()
		}
		return err
	})
	return found
}

// Clusters returns "clusters/UUID" for every cluster, oldest first.
func (p *Platform) Clusters() (names []string) {
	_ = p.control(func() error {
		names = namesOf("clusters/", p.allClusters())
		return nil
	})
	return names
}

// Templates returns "clustertemplates/UUID" for every template, oldest first.
func (p *Platform) Templates() (names []string) {
	p.kit.Locked(func() { names = namesOf("clustertemplates/", slices.Collect(maps.Values(p.templates))) })
	return names
}

// NodeGroups returns "clusters/UUID/nodegroups/UUID" for a cluster's groups, oldest first.
func (p *Platform) NodeGroups(cluster string) (names []string) {
	_ = p.with(cluster, func(t target) error {
		if t.cluster != nil {
			names = namesOf("clusters/"+t.cluster.uuid()+"/nodegroups/", slices.Clone(t.cluster.Groups))
		}
		return nil
	})
	return names
}

func namesOf(prefix string, rows []object) (names []string) {
	slices.SortFunc(rows, func(a, b object) int { return a.Int("id") - b.Int("id") })
	for _, id := range uuids(rows) {
		names = append(names, prefix+id)
	}
	return names
}

// Edit changes a template, cluster or node group at once. Nothing is checked, so any field or
// value can be set, but a cluster's counts and addresses are those of its groups. edit runs under
// the simulator's lock and must not call into it.
func (p *Platform) Edit(name string, edit func(simkit.Object)) error {
	return p.with(name, func(t target) error {
		edit(t.row)
		maps.Copy(t.row, t.row.Clone()) // Go's values become JSON's.
		if t.cluster == nil {
			p.saveTemplate(t.row)
		} else {
			p.save(t.cluster)
		}
		return nil
	})
}

// Delete removes a template, cluster or node group at once, whatever uses it or runs on it.
func (p *Platform) Delete(name string) error {
	return p.with(name, func(t target) error {
		switch c := t.cluster; {
		case c == nil:
			p.removeTemplate(t.row)
		case t.isGroup:
			c.Groups = slices.DeleteFunc(c.Groups, func(g object) bool { return g["uuid"] == t.row["uuid"] })
			p.save(c)
		default:
			p.remove(c)
		}
		return nil
	})
}

// Create makes something at once from the body of a create request, as Colleague, and returns its
// name. The collection is "clustertemplates", "clusters" or "clusters/C/nodegroups".
func (p *Platform) Create(collection string, body simkit.Object) (name string, err error) {
	in := call{
		session: session{user: ID(Colleague), project: ID(Project)}, version: latestVersion, body: body.JSON(),
		fate: func(string) simkit.Fate { return simkit.Fate{} },
	}
	var made object
	parent, isGroup := strings.CutSuffix(collection, "/nodegroups")
	err = p.control(func() (err error) {
		switch {
		case collection == "clustertemplates":
			made, err = p.createTemplate(in)
			return err
		case collection == "clusters":
			made, err = p.createCluster(in)
			in.ident = made.Text("uuid")
		case isGroup:
			in.ident = strings.TrimPrefix(parent, "clusters/")
			made, err = p.changing(p.createGroup)(in)
		default:
			return fmt.Errorf("%q is not a collection", collection)
		}
		if err == nil {
			p.hurry(in.ident)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return collection + "/" + made.Text("uuid"), nil
}

// hurry does the work that was just queued for a cluster, past the delay and any hold.
func (p *Platform) hurry(ident string) {
	for _, c := range p.lagging {
		if last := len(c.Queue) - 1; c.uuid() == ident || c.Body.Text("name") == ident && !c.Unwritten {
			w := c.Queue[last]
			c.Queue = c.Queue[:last]
			c.write(w)
			c.start(w)
			c.finish(w, p.templateOf(c), false)
			p.save(c)
		}
	}
}

// Seed stores the answer to a GET of a template or a cluster in Project, unchecked, and returns its
// name. A cluster gets the two default groups, with its counts and status.
func (p *Platform) Seed(recorded []byte) (name string, err error) {
	var row object
	if err := json.Unmarshal(recorded, &row); err != nil {
		return "", fmt.Errorf("read the recording: %w", err)
	}
	if !isUUID(row.Text("uuid")) {
		return "", invalid("The recording lacks its uuid.")
	}
	err = p.control(func() error {
		delete(row, "project_id")
		p.enter(row, ID(Project))
		if !row.Has("cluster_template_id") {
			name = "clustertemplates/" + row.Text("uuid")
			p.saveTemplate(row)
			return nil
		}
		name = "clusters/" + row.Text("uuid")
		row.Default("master_count", 1)
		c := &cluster{Body: row, Groups: p.defaultGroups(row, p.templates[row.Text("cluster_template_id")])}
		for _, g := range c.Groups {
			g["status"] = row["status"]
		}
		p.save(c)
		return nil
	})
	return name, err
}

// Maintenance is work that someone else started. It keeps the cluster UPDATE_IN_PROGRESS.
type Maintenance struct {
	// Finish lets the work end, once the simulator's delay has passed.
	Finish func()
}

// StartMaintenance starts an update of a cluster or node group that changes nothing.
func (p *Platform) StartMaintenance(name string) (Maintenance, error) {
	return p.startOwn(name, func(_ *cluster, g object) *work { return groupWork(UpdateGroup, g, nil) })
}

// StartAutoUpgrade moves a cluster or node group to another kube_tag, and keeps its template.
func (p *Platform) StartAutoUpgrade(name, kubeTag string) (Maintenance, error) {
	return p.startOwn(name, func(c *cluster, g object) *work {
		return c.upgradeWork(g, object{"uuid": c.Body["cluster_template_id"], "labels": object{"kube_tag": kubeTag}})
	})
}

func (p *Platform) startOwn(name string, plan func(c *cluster, g object) *work) (Maintenance, error) {
	id := uuid.NewString()
	release := p.kit.HoldWhere(func(t simkit.Task) bool { return t.ID == id })
	err := p.with(name, func(t target) (err error) {
		if t.cluster == nil {
			return fmt.Errorf("%s is never busy", name)
		}
		if !t.isGroup {
			if t.row, err = t.cluster.group(defaultWorker); err != nil {
				return err
			}
		}
		w := plan(t.cluster, t.row)
		w.ID = id
		p.begin(t.cluster, w, simkit.Fate{})
		return nil
	})
	if err != nil {
		release()
	}
	return Maintenance{Finish: release}, err
}

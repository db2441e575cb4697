package magnum

import (
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var replacing = resource.Replacing{
	Adapt: func(_ *problem.Violations, s *resource.Successor) {
		// The spec's tag is only a minimum, which the old pool may have outgrown.
		spec, running := s.Fields.GetMagnum(), resource.AsPool(s.Old.Observed).GetMagnum().GetKubeTag()
		if spec.GetKubeTag() != "" && running != "" && s.Asked.GetMagnum().GetKubeTag() == "" {
			spec.KubeTag = &running
		}
		// That field overrides the label, so an inherited label could only come to differ from it.
		s.Drop(fieldLabels + "." + kubeTag)
	},
}

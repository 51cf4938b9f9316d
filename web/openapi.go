package web

import (
	_ "embed" // for the description
	"net/http"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var description []byte

func getDescription(w http.ResponseWriter, _ *http.Request) error {
	var document any
	if err := yaml.Unmarshal(description, &document); err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, document)
}

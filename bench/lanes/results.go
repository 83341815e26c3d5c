package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const resultsName = "cells.jsonl"

// A result is the outcome of one cell: the agent's answer, whether the fix worked, and what each stage spent.
type result struct {
	cell
	agents
	Answer answer `json:"answer"`
	// Named says that the answer is in the key, and Fixed that all the tests then passed.
	Named     bool     `json:"named"`
	Fixed     bool     `json:"fixed"`
	Changed   []string `json:"changed"`
	Diagnosis stage    `json:"diagnosis"`
	Fix       stage    `json:"fix"`
	// Folder has the prompts, the calls, the patch and the tests' output.
	Folder string `json:"folder"`
}

// readResults loads the results that earlier runs saved in a folder, and fails if they are of other agents. It creates a missing folder.
func readResults(folder string, of agents) (results []result, err error) {
	path := filepath.Join(folder, resultsName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, os.MkdirAll(folder, 0o755)
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); err == nil && decoder.More(); {
		var r result
		if err := decoder.Decode(&r); err != nil {
			return nil, fmt.Errorf("%s, after %d results: %w", path, len(results), err)
		}
		if r.agents != of {
			return nil, fmt.Errorf("%s has the results of other agents; choose another folder with -out", path)
		}
		results = append(results, r)
	}
	return results, err
}

func appendResult(folder string, r result) error {
	file, err := os.OpenFile(filepath.Join(folder, resultsName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

func writeSummary(folder string, rows []row) error {
	return writeJSON(filepath.Join(folder, "summary.json"), map[string]any{"rows": rows})
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

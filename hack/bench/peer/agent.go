package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

type message struct {
	ID   string `json:"id"`
	Text string `json:"text,omitempty"`
}

// A turn is the part of Parley's webhook request that the agent stub reads.
type turn struct {
	Session  string    `json:"session"`
	Number   int       `json:"turn"`
	Messages []message `json:"messages"`
}

type agent struct {
	url    string
	client *http.Client
}

func newAgent(url, caFile string) (*agent, error) {
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	return &agent{url: url, client: &http.Client{Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		MaxIdleConnsPerHost: 1000,
		DisableCompression:  true,
	}}}, nil
}

// call runs one turn and returns the reply.
func (a *agent) call(ctx context.Context, t *turn) (string, error) {
	body, err := json.Marshal(t)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the agent answered %s", response.Status)
	}
	if body, err = io.ReadAll(response.Body); err != nil {
		return "", err
	}
	var reply message
	err = json.Unmarshal(body, &reply)
	return reply.Text, err
}

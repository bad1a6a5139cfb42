package chat

import _ "embed" // for the document

// OpenAPI describes the chat API in OpenAPI 3.0. It is generated from the server's routes and the
// types of this package.
//
//go:embed openapi.json
var OpenAPI string

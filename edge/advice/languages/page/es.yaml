# Model-written, and not reviewed by an agronomist or a native speaker.
page:
  tab_crops: Cultivos
  tab_check: Revisar hoja
  tab_settings: Ajustes
  live: En vivo
  not_live: Sin conexión
  back: Atrás
  close: Cerrar
  cancel: Cancelar
  save: Guardar
  saved: Guardado.
  remove: Quitar
  show_more: Ver más
  try_again: Intentar de nuevo
  search: Buscar un equipo
  no_match: Ningún equipo tiene ese nombre.
  just_now: hace un momento
  time_unknown: hora desconocida
  clock_wrong: reloj sin ajustar
  taken: tomada el {time}

  standing_diseased: Hay enfermedad
  standing_possible: Posible enfermedad
  standing_healthy: Sano
  standing_unknown: No se sabe
  standing_camera: La cámara no funciona
  standing_stopped: No está revisando
  standing_only_alarms: No puede saberlo
  standing_blind: No ve el cultivo
  standing_offline: Desconectado
  standing_silent: No responde
  standing_no_connection: Sin conexión
  standing_checking: Esperando al dispositivo
  standing_asleep: En reposo
  standing_clash: Dos dispositivos, un nombre
  tally_diseased: Enfermos
  tally_doubt: Por revisar
  tally_absent: Sin contacto
  tally_healthy: Sanos
  hint_absent: No se sabe cómo está el cultivo ahora. Revise la corriente y la red del equipo.
  hint_no_connection: No se sabe cómo está el cultivo ahora.
  hint_camera: La cámara no da fotos. Revise su cable.
  hint_stopped: El equipo no tiene un modelo que funcione, o su memoria está llena. Avise a quien lo instaló.
  hint_only_alarms: El modelo no conoce las hojas sanas, así que no puede vigilar el cultivo. Avise a quien instaló el equipo.
  hint_blind: Un día sin fotos útiles. Revise el lente, la luz y hacia dónde apunta la cámara.
  hint_paused: De noche no se toman fotos.
  hint_asleep: El dispositivo reposa entre una foto y otra.
  hint_clash: Dos dispositivos tienen este nombre y sus resultados se mezclan. Pida a quien los instaló que cambie el nombre de uno. Este aviso desaparece un día después.
  hint_forgot: El dispositivo había encontrado esta enfermedad y perdió su registro tras reiniciarse. Revise el cultivo usted mismo.
  last_heard: "Último contacto:"
  no_devices: Ningún equipo se ha conectado todavía. Cada uno aparece aquí en cuanto lo haga.
  no_broker: La central no alcanza a los equipos. Reintentando…
  fault_unwritable: La central no puede guardar en su disco, que puede estar lleno. Las tarjetas siguen al día.
  fault_damaged: Un archivo de la central se dañó y se apartó. Pueden faltar registros.
  fault_newer: Los archivos de la central son de un leafedge más nuevo. No se guarda nada hasta actualizarla.
  fault_advice: El archivo de consejos tiene un error, así que se muestra su texto anterior. El registro de la central indica la línea.

  latest_picture: Última foto
  last_picture: Última foto
  waiting_for_picture: Esperando la primera foto
  picture: La foto
  no_picture: Sin foto
  fetch_picture: Obtener la foto
  simulated: "Simulación: hojas dibujadas"
  heat_map: Marcas
  leaf_healthy: Esta hoja se ve sana
  leaf_was_healthy: No se vio enfermedad
  leaf_unsure: No está claro
  leaf_no_leaf: No se ve ninguna hoja
  leaf_poor_image: Foto de mala calidad
  remedy_unsure: Puede ser una enfermedad que el modelo no conoce.
  remedy_unfamiliar: El modelo no aprendió con fotos así. Compruebe el cultivo y muestre una sola hoja de cerca.
  remedy_only_alarms: El modelo nombra una enfermedad aunque la hoja esté sana. Lo más parecido es {diseases}.
  remedy_no_leaf: Acérquese hasta que la hoja llene la foto.
  remedy_poor_image: Limpie el lente e intente de nuevo con luz de día.
  remedy_dark: Use luz de día y compruebe que nada tapa el lente.
  remedy_overexposed: Dé sombra a la hoja y no apunte hacia el sol.
  remedy_blurred: Limpie el lente, enfoque y no mueva la cámara.
  remedy_too_small: Use una foto más grande.
  remedy_too_far: Acérquese hasta que se vean las venas de una hoja.
  go_closer: Acérquese unas {times} veces más, o use una cámara con más píxeles.
  remedy_strange_light: Use luz de día o luz blanca, sin lámparas de cultivo ni modo nocturno.
  sure: "{percent} % de certeza"
  spread: cerca del {percent} % de las hojas a la vista
  what_to_do: Qué hacer
  see_suspected: "Posible {name}: ver la foto"
  clearing: "{name}: {percent} % del camino para darse por superada"
  withdrawn: "Marcado como error: {name}. No cuenta en ese lugar hasta el {day}, salvo que crezca."
  correction_refused: El equipo no aceptó su última corrección.

  advice_on: "Consejo: {name}"
  advice_confirm: Cómo confirmarlo
  advice_now: Qué hacer ahora
  advice_adviser: Cuándo llamar a un técnico
  advice_none: Aún no hay consejos sobre esto. Muestre la planta a un técnico.
  advice_in_english: Este consejo solo está en inglés.
  advice_caution: Los consejos incluidos los escribió un modelo de IA, y ningún agrónomo los ha revisado.

  alerts: Alertas
  alert_confirmed: "Se confirmó: {diseases}"
  alert_spreading: "Se extiende: {diseases}"
  alert_cleared: "Ya no se ve: {diseases}"
  alert_blind: Un día sin fotos útiles
  alert_check_changed: Algo cambió. Vaya a ver el cultivo
  alert_check_possible_disease: "Vaya a ver si hay: {diseases}"
  alert_ended_model_changed: "Ya no se vigila, porque cambió el modelo: {diseases}. Revise usted el cultivo"
  alert_ended_withdrawn: "Alerta retirada: {diseases}"
  alert_ended_reset: "El equipo se reinició y ha olvidado: {diseases}. Revise usted el cultivo"
  seen: Visto
  treated: Tratado
  reach_page_only: No llega ninguna alerta a este teléfono con esta página cerrada o la pantalla apagada.
  reach_ntfy: Con esta página cerrada, las alertas solo llegan a este teléfono si su app ntfy sigue el tema de la finca.
  reach_none: No llega ninguna alerta a este teléfono con esta página cerrada.
  ntfy_no_answer: El servidor ntfy no responde. Revise el internet de la finca.
  ntfy_tls: La conexión con el servidor ntfy no es segura. El dueño debe revisar su dirección y el reloj de la central.
  ntfy_login: El servidor ntfy rechaza a la central. El dueño debe revisar su token y su tema.
  ntfy_busy: El servidor ntfy está saturado o averiado.
  ntfy_not_ntfy: Responde algo que no es ntfy. Quizá el internet de la finca pide iniciar sesión, o la dirección del servidor está mal.
  ntfy_rejected: El servidor ntfy rechazó el último aviso.
  push_waiting: "Avisos por enviar: {count}."
  subscribe: Recibir alertas en este teléfono
  subscribe_install: Instale la app gratuita ntfy desde Google Play, F-Droid o App Store, y permita sus notificaciones.
  subscribe_android: En Android, toque este botón.
  subscribe_open: Abrir en ntfy
  subscribe_by_hand: En un iPhone, toque + en la app y escriba estos datos.
  subscribe_login: Si la app pide usuario y contraseña, pídalos al dueño de la finca.
  subscribe_no_login: No hay contraseña, así que guarde el tema en secreto. Quien lo conozca puede leer las alertas.
  subscribe_test: Vuelva a esta página y envíe una alerta de prueba.
  subscribe_on_hub: Este servidor está en la central, así que las alertas solo llegan en el wifi de la finca.
  subscribe_iphone: Con este servidor, un iPhone puede recibir las alertas horas tarde, salvo que el servidor tenga internet y su dueño haya configurado upstream-base-url.
  subscribe_qr: Otro teléfono Android que tenga la app puede escanear esto.
  ntfy_server: Servidor ntfy
  ntfy_topic: Tema
  test_alert: Enviar una alerta de prueba
  test_message: Esta es una alerta de prueba.
  test_sounded: La prueba solo sonó en esta página.
  test_silent: Este navegador no emitió ningún sonido.
  test_needs_ntfy: Para recibir alertas con la página cerrada, el dueño puede configurar ntfy.
  test_sending: Enviando…
  test_sent: Enviada. Si la app ntfy no mostró nada, las alertas no llegan a este teléfono.
  push_silent: Sin contacto con {devices}. Revise la corriente y la red.
  push_back: "De nuevo en contacto: {devices}."

  is_this_right: ¿Es correcto?
  right: Correcto
  wrong: Incorrecto
  what_is_it: ¿Qué es?
  you_said: "Usted dijo: {answer}"
  change: Cambiar
  undo: Deshacer
  answer_healthy: Sana
  answer_several: Varias enfermedades…
  answer_new: Una enfermedad nueva…
  answer_no_leaf: Ninguna hoja
  answer_other: Otra cosa
  new_disease_name: Nombre de la enfermedad
  new_disease_hint: El modelo la aprenderá en su próximo entrenamiento. Etiquete muchas fotos de ella.
  remove_label: Quitar la etiqueta

  check_now: Revisar ahora
  captured: Se tomó una foto nueva.
  aim: Apuntar la cámara
  aim_hint: Llene la imagen de hojas y deje fuera el cielo. Estas imágenes no se guardan ni generan alertas.
  aim_leaf: Se ven hojas
  aim_sharp: Enfocada
  aim_soft: "Poco nítida: ajuste el enfoque"
  aim_near: Las hojas se ven bastante grandes
  aim_far: "Las hojas se ven pequeñas: acérquela"
  aim_paused: La vista en vivo está en pausa.
  aim_frozen: Sin imagen nueva
  spots: Ignorar un punto
  spots_hint: Toque lo que confunde a la cámara, como una pinza o una etiqueta. Toque un círculo para quitarlo.
  spots_size: Tamaño del círculo nuevo
  spots_count: "Puntos ignorados: {count}"
  spots_most: Puede haber {count} círculos como máximo.
  spots_caution: Una enfermedad real dentro de un círculo no se verá. Quite los círculos si la cámara se mueve.
  collected: Etiquetar fotos
  list_leaves: Por etiquetar
  list_frames: Vistas enteras
  list_labelled: Etiquetadas
  list_leaves_hint: Las más útiles van primero. Marque fotos y acepte las sugerencias o ponga su propia etiqueta.
  list_frames_hint: Marque una vista como sana solo si todas sus hojas lo están. Sus recortes contarán como sanos, salvo que tengan etiqueta propia.
  list_labelled_hint: Las más recientes van primero. Marque fotos para cambiar o quitar sus etiquetas.
  grid_empty: No hay fotos por etiquetar.
  grid_no_labels: Ninguna foto tiene etiqueta todavía.
  grid_preparing: "Fotos aún en preparación: {count}. El orden mejora a medida que llegan."
  grid_offline: No hay contacto con el equipo, así que las fotos nuevas no tienen sugerencia y van al final.
  grid_sample: "La central guarda una muestra uniforme. Vistas que solo están en sus equipos: {count}."
  guess: Sugerencia
  weak_guess: Sugerencia dudosa
  no_guess: Sin sugerencia
  model_guess: "Sugerencia del modelo: {answer}"
  with_frame: Con su vista entera
  enlarge: Ampliar
  select_all: Marcar todas
  select_none: Desmarcar todas
  selected: "Fotos marcadas: {count}"
  label_as: Etiquetar… ({count})
  accept_guesses: Aceptar sugerencias ({count})
  undo_count: Deshacer ({count})
  previous: Anterior
  next: Siguiente
  add_photos: Añadir fotos
  add_photos_hint: Puede añadir sus propias fotos de este cultivo. La central las guarda para el entrenamiento, sin su ubicación.
  collect_on: "{name} está recogiendo sus fotos para etiquetarlas."
  collect_off: "{name} no está recogiendo sus fotos para etiquetarlas."
  collect_start: Empezar a recoger
  collect_stop: Dejar de recoger
  collect_by_config: "Quien lo instaló puede activarlo con «collect: true» en su configuración."
  collect_offer: El modelo puede aprender esta vista con fotos que usted recoja y etiquete.
  collect_under_way: Se están recogiendo fotos. Etiquete unas cien y pida que se entrene de nuevo el modelo.

  trend_hours: Las últimas 24 horas
  trend_days: Los últimos 14 días
  trend_diseased: Enfermedad
  trend_healthy: Sin enfermedad
  trend_declined: Dudosas
  history: Historial
  whole_history: Todas las fotos
  all_pictures: Todas
  diseased_only: Con enfermedad
  no_history: Todavía no hay fotos de este tipo.
  pictures_missing: "Fotos que no han llegado a la central y faltan aquí: {count}."
  about: Este equipo
  about_name: Nombre
  about_camera: Cámara
  camera_folder: Una carpeta de fotos
  camera_video: Un archivo de video
  camera_simulated: Simulada
  about_interval: Una foto cada
  about_unreadable: Fotos ilegibles
  about_temperature: Temperatura
  about_disk: Espacio libre
  about_model: Modelo
  about_version: Versión
  fleet: Equipos y modelos
  fleet_models: En todos los equipos
  fleet_models_hint: No se cuentan las fotos oscuras. El acuerdo se calcula sobre las respuestas del modelo que alguien ha etiquetado.
  fleet_declined: Sin respuesta
  fleet_agreed: De acuerdo
  fleet_declined_lately: Sin respuesta últimamente
  fleet_contact: Contacto
  fleet_online: En línea
  fleet_waiting: En espera en el equipo
  fleet_missing: Faltan en la central
  share_of: "{percent}% de {count}"
  trial: "En prueba: {model}"
  trial_counts: "Fotos comparadas: {count}. Respuestas distintas: {disagreed}. Sin respuesta del modelo en prueba: {declined}."
  trial_current: En uso
  trial_new: En prueba
  trial_pictures: Fotos
  forget: Quitar este equipo
  forget_sure: ¿Quitar {name} de esta página? Volverá si se conecta de nuevo.
  fault_details: Detalles, en inglés
  device_fault: El equipo informa de una falla. Avise a quien lo instaló.
  device_camera_failed: La cámara no da fotos.
  device_no_leaf: La cámara no ve hojas. Revise hacia dónde apunta.
  device_poor_image: Las fotos son demasiado malas para evaluarlas. Revise el lente y la luz.
  device_too_far: Las hojas se ven demasiado pequeñas. Acerque la cámara.
  device_changed: Algo cambió y ya no se puede evaluar el cultivo. Vaya a verlo.
  device_unsuited: El modelo no sirve para esta vista y no puede evaluar la mayoría de las fotos. Mueva la cámara o avise a quien la instaló.
  device_model_failed: El modelo no funciona.
  device_model_replaced: El modelo elegido no funciona, así que se usa uno anterior.
  device_only_alarms: El modelo no conoce las hojas sanas.
  device_disk_unwritable: El equipo no puede guardar en su disco. Un apagón haría perder sus últimos resultados.
  device_disk_nearly_full: El disco del equipo está casi lleno.
  device_outbox_damaged: Los registros del equipo se dañaron y pueden faltar algunos.
  device_outbox_full: El almacenamiento del equipo está lleno, así que no toma fotos.
  device_blind: Ninguna foto útil desde hace un día.
  device_advice_unreadable: El archivo de consejos tiene un error, así que se usa su texto anterior.
  device_advice_misspelt: Un nombre del archivo de consejos está mal escrito, así que ese consejo no se muestra.
  device_collection_full: Ya no hay espacio para las fotos recogidas.
  device_collection_failed: No se pudo guardar una foto recogida.
  device_settings_unusable: Los ajustes enviados al equipo no se pueden usar.
  device_update_failed: Falló una actualización.
  device_trial_failed: El modelo en prueba no funciona.
  device_delegate_failed: El acelerador no funciona, así que el equipo va más lento.
  device_clock_jumped: El reloj del equipo dio un salto, así que algunas horas pueden estar mal.
  device_clash: Dos dispositivos tienen este nombre. Cambie el de uno.
  device_too_hot: El equipo está demasiado caliente y toma menos fotos. Póngalo a la sombra.
  device_picture_failed: No se pudo procesar una foto.

  crop: Cultivo
  check_hint: Llene la foto con una sola hoja, con luz de día pero sin sol directo.
  check_several: Hasta seis hojas de una misma planta dan una respuesta más segura.
  check_private: La central solo guarda una foto si usted dice si la respuesta es correcta, y nunca con su ubicación.
  take_photo: Tomar una foto
  choose_photos: Elegir fotos
  add_leaf: Añadir otra hoja
  new_plant: Otra planta
  checking: Revisando…
  this_leaf: Esta hoja
  leaves_judged: "Evaluadas: {judged} de {count} hojas"
  leaves_healthy: Estas hojas se ven sanas
  not_finished: Aún sin respuesta
  retake_these: "Repita la foto n.º {numbers}. Una hoja sin evaluar puede estar enferma."
  take_again: Repetir
  left_out: Se omitió {name}.
  other_crop: Puede ser otro cultivo
  check_as: "Revisar como: {crop}"
  photos_waiting: "Fotos por revisar: {count}."
  checker_offline: No hay contacto con {name}, así que ahora no puede revisar hojas.
  checker_changed: "El equipo que eligió ya no puede revisar hojas. Ahora el cultivo es: {crop}."
  no_checker: No hay contacto con ningún equipo, así que ahora no se puede revisar una hoja.

  language: Idioma
  theme: Pantalla
  theme_auto: Automática
  theme_light: Clara
  theme_dark: Oscura
  downloads: Registros
  download_history: Descargar el historial (CSV)
  download_photos: Descargar fotos para entrenar ({count} etiquetadas)
  phones: Teléfonos vinculados
  this_phone: Este teléfono
  phone_seen: "Último uso: {day}"
  phone_paired: "Vinculado: {day}"
  phone_name: Nombre del teléfono
  rename: Renombrar
  revoke_sure: ¿Quitarle a {name} el acceso a esta página?
  revoke_self: Este es el teléfono que tiene en la mano. Para volver a entrar necesitará un código nuevo de otro teléfono vinculado o de la central.
  revoke_codes: También se anulan los códigos de vinculación sin usar.
  revoke_push: Su app ntfy seguirá recibiendo las alertas. Para evitarlo, el dueño debe cambiar hub.ntfy.topic y reiniciar la central, y los demás teléfonos deben suscribirse de nuevo.
  invite: Vincular otro teléfono
  invite_name: ¿De quién es el teléfono? (opcional)
  show_code: Mostrar el código
  invite_how: Escanee esto con el otro teléfono, o abra {page} en él y escriba el código. Sirve una vez, durante {minutes} minutos.
  pair_title: Vincule este teléfono
  pair_how: "Escanee el código QR de Ajustes en un teléfono ya vinculado, o el de esta orden en la central:"
  pair_type: O escriba el código
  pair: Vincular
  pairing: Vinculando…

  error_no_hub: Este teléfono no alcanza la central. Revise que esté en el wifi de la finca.
  error_not_paired: Este teléfono no está vinculado.
  error_wrong_code: Ese código es incorrecto, ya se usó o venció. Pida uno nuevo.
  error_too_many_phones: Hay demasiados teléfonos vinculados. Quite uno primero.
  error_no_name: Escriba un nombre.
  error_no_lan: La central no está abierta a teléfonos. Su dueño puede abrirla con hub.host en la configuración.
  error_ntfy_on_loopback: Solo la central alcanza su servidor ntfy. El dueño debe abrir ese servidor a la red de la finca.
  error_too_many_pages: Hay demasiadas páginas abiertas en la central. Cierre una.
  error_too_often: Demasiados intentos. Espere un minuto y vuelva a intentarlo.
  error_busy: Hay demasiadas tareas pendientes. Intente de nuevo en un momento.
  error_other_site: Esa solicitud no vino de esta página.
  error_bad_request: La central no entendió la solicitud. Vuelva a cargar la página.
  error_offline: El equipo está desconectado.
  error_asleep: El dispositivo está en reposo hasta su próxima foto.
  error_online: El equipo volvió a conectarse, así que se queda.
  error_no_answer: El equipo no respondió. Intente de nuevo.
  error_device: El equipo no pudo hacerlo.
  error_old_device: El programa del equipo es demasiado antiguo para eso.
  error_device_full: La memoria del equipo está llena.
  error_camera: La cámara no dio ninguna foto. Revise su cable.
  error_no_new_picture: No hay ninguna foto nueva que revisar.
  error_no_live_view: Esta cámara no tiene vista en vivo.
  error_picture_failed: El equipo no pudo procesar la foto.
  error_too_many_withdrawals: Ya recibió demasiadas esta semana. Ignore el punto o pida que entrenen de nuevo el modelo.
  error_gone: La central ya no lo tiene.
  error_no_photo: La central no tiene esta foto y no puede obtenerla del equipo.
  error_photo_coming: Se ha pedido la foto. Puede tardar en llegar.
  error_no_model: El equipo no tiene un modelo que funcione.
  error_other_model: El modelo del equipo cambió y no conoce esa respuesta.
  error_bad_disease_name: Escriba un nombre de hasta 40 letras, cifras y espacios.
  error_not_a_disease: Ese no es el nombre de una enfermedad. Elija otra de las respuestas.
  error_pool_full: No hay sitio para más fotos de este cultivo.
  error_collect_fixed: La configuración del equipo lo mantiene recogiendo fotos. Quien lo instaló puede cambiarla.
  error_labels_full: Las fotos etiquetadas llenaron su espacio. El dueño puede aumentar hub.disk_mb.
  error_storage: La central no pudo usar su disco, que puede estar lleno.
  error_too_large: Esa foto es demasiado grande. Tome una más pequeña.
  error_not_a_photo: Ese archivo no es una foto, o está dañado.
  error_too_many_photos: Solo se pueden revisar seis hojas a la vez.
